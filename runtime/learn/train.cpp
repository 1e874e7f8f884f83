#include "runtime/learn/train.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/learn/bootstrap.hpp"
#include "runtime/learn/diagnose.hpp"
#include "runtime/learn/selection.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::learn {
namespace {

// Whether the noise of sampling may have decided the choice.
bool has_rival(const std::vector<Candidate>& candidates, const Candidate& chosen) {
  return std::ranges::any_of(candidates, [&](const Candidate& other) {
    const double lead = other.criterion.value - chosen.criterion.value;
    return lead > 0 && lead < 2 * std::hypot(other.criterion.error, chosen.criterion.error);
  });
}

// A sampled loss is already known, and would only come out the same again.
void complete_scores(const Likelihood& judge, Fit& fit) {
  if (fit.is_unjudged) return;
  record_scores(judge,
                judge.is_exact() ? judge.loss(fit.params.data(), false)
                                 : Sum{.total = fit.best.loss, .total_error = fit.best.loss_error},
                fit);
}

// Unasked, the curvature is found only where it costs no more than the training did, or next to nothing.
bool information_is_cheap(const Task& task, const Fit& fit, std::size_t axes) {
  const Network& network = task.judge.network();
  const double work = static_cast<double>(axes * task.judge.distinct_rows()) *
                      static_cast<double>(network.edges.size() + network.terms.size() + network.unit_count());
  return axes <= 500 && (axes <= fit.iterations || work < 2e8);
}

void add_information(const Task& task, const TrainOptions& options, const Path& path, Training& result) {
  const Fit& fit = result.fit();
  const std::vector<bool> dropped = options.refit ? path.groups().dropped(fit.params) : std::vector<bool>{};
  const std::size_t free = fit.params.size() - std::ranges::count(dropped, true);
  if (!options.standard_errors &&
      (options.method == Method::Persistent || !information_is_cheap(task, fit, free)))
    return;
  const auto exact = task.exact_refit ? task.exact_refit(task.judge, fit.params, true) : nullptr;
  if (task.exact_refit && !exact && options.standard_errors)
    result.warnings.push_back(fmt::format(
        "the edges that are kept are too wide for standard errors; {} gives intervals, or raise {}",
        option("bootstrap"), option(options.finds_edges ? "effort" : "l1")));
  const Likelihood* judge = exact ? exact.get() : task.likelihood();
  if (judge == nullptr || !judge->is_exact() || free > kMostInformationAxes) return;
  const Coordinates axes(judge->network(), path.columns(), Coordinates::Kind::Standard, {}, dropped,
                         past_their_outliers(*judge, path.columns(), fit.params));
  result.information = observed_information(*judge, axes, fit.params, options.standard_errors);
}

}  // namespace

void record_scores(const Likelihood& judge, const Sum& loss, Fit& fit) {
  if (const auto gain = judge.information_gain(fit.params.data(), &loss))
    fit.best.information_gain = gain->value;
  if (const auto divergence = judge.divergence(loss)) fit.best.divergence = divergence->value;
  fit.best.loss = loss.total;
  fit.best.loss_error = loss.total_error;
  fit.is_unjudged = false;
}

Training train(const Task& task, const TrainOptions& given) {
  const TrainOptions options = resolve(given, task);
  Path path(task, given);
  Training result;
  if (is_cut_short(options, [&] { result = choose_fit(path, given); }))
    throw NoAnswer(fmt::format("{}, so nothing is saved", kInterruptedTooEarly));
  const Fit& fit = result.fit();
  Penalty penalty = options.refit ? Penalty{} : result.candidates[result.chosen].penalty;
  const bool was_cut_short = is_cut_short(options, [&] {
    for (Fit& each : result.restarts) {
      if (task.likelihood() != nullptr) complete_scores(*task.likelihood(), each);
    }
    if (!penalty.any() && !all_must_stop(task, options)) add_information(task, options, path, result);
    if (options.finds_edges) penalty = path.bound_runaway_weights(result.restarts[result.best]);
  });
  if (options.bootstrap > 0) result.bootstrap = bootstrap(task, given, fit.params);
  if (all_must_stop(task, options) || was_cut_short)
    result.restarts[result.best].stop_reason = StopReason::Interrupted;
  std::ranges::move(diagnose(task.judge, path.columns(), fit, penalty, result.information),
                    std::back_inserter(result.warnings));
  if (fit.stop_reason == StopReason::Stalled)
    result.warnings.emplace_back(
        fmt::format("training stalled short of a minimum. Try {}, or {}.", option("restarts"), option("l2")));
  if (has_rival(result.candidates, result.candidates[result.chosen]))
    result.warnings.emplace_back(
        "the chosen penalty leads another by less than twice their error of sampling, so either may be the "
        "better");
  return result;
}

}  // namespace bmc::learn
