#include "runtime/learn/train.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "runtime/learn/diagnose.hpp"
#include "runtime/learn/features.hpp"
#include "runtime/learn/folds.hpp"
#include "runtime/learn/monitor.hpp"
#include "runtime/learn/restarts.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::learn {
namespace {

using Fits = std::vector<Fit>;

// Ranks hear of an interruption at different moments, but must all act on it at the same one.
bool all_must_stop(const Task& task, const TrainOptions& options) {
  return sum_over(*options.restart_ranks,
                  sum_over(task.judge.evaluator().ranks(), options.is_interrupted() ? 1 : 0)) > 0;
}

// An interruption may cancel an evaluation, and then what has been found must do. Returns whether it did.
bool is_cut_short(const TrainOptions& options, const auto& work) {
  try {
    work();
    return false;
  } catch (const Cancelled&) {
    if (!options.is_interrupted()) throw;
    return true;
  }
}

// A run that has passed the test by annealing beats any that has not.
std::size_t best_of(const Fits& fits) {
  const auto rank = [](const Fit& fit) {
    return std::pair(fit.stop_reason != StopReason::Annealing, fit.merit);
  };
  return std::ranges::min_element(fits, {}, rank) - fits.begin();
}

Fit continued(const Fit& first, Fit second) {
  if (second.is_blank) return first;
  for (TracePoint& point : second.trace) point.iteration += first.iterations;
  second.trace.insert(second.trace.begin(), first.trace.begin(), first.trace.end());
  second.iterations += first.iterations;
  return second;
}

// Whether the noise of sampling may have decided the choice.
bool has_rival(const std::vector<Candidate>& candidates, const Candidate& chosen) {
  return std::ranges::any_of(candidates, [&](const Candidate& other) {
    const double lead = other.criterion.value - chosen.criterion.value;
    return lead > 0 && lead < 2 * std::hypot(other.criterion.error, chosen.criterion.error);
  });
}

// Fits one set of weighted rows, under one penalty after another.
class Path {
 public:
  Path(const Task& task, const TrainOptions& given)
      : task_(task),
        given_(given),
        options_(settle_defaults(given, task)),
        network_(task.judge.evaluator().network()),
        columns_(describe_columns(task.judge)),
        groups_(penalty_groups(network_)) {
    options_.on_checkpoint = [this, tell = given.on_checkpoint](const Fit& fit) {
      const std::scoped_lock lock(checkpoint_mutex_);
      if (fit.merit >= checkpoint_merit_) return;
      checkpoint_merit_ = fit.merit;
      tell(fit);
    };
  }

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  Fits fit(Penalty penalty) {
    // Both halves of a refit run to their optimum, so validation data only judge it afterwards.
    const Task task{task_.judge, task_.teacher, options_.refit ? nullptr : task_.validation};
    checkpoint_merit_ = INFINITY;
    Fits fits = run_restarts(task, options_, [&](std::size_t restart) {
      return run(task, options_, penalty, {}, restart,
                 restart == 0 && !warm_start_.empty()
                     ? warm_start_
                     : starting_values(network_, columns_, restart > 0, options_.init_scale.value(),
                                       derive_seed(options_.seed, ~restart)));
    });
    std::erase_if(fits, [](const Fit& fit) { return fit.is_blank; });
    if (fits.empty()) throw Cancelled();
    // A hidden unit that a stronger penalty has cut off would never come back, and validation could keep the
    // last penalty's weights as this one's. Sampled steps run to their limit anyway, so they gain no time by
    // it.
    if (std::ranges::count(network_.roles, Role::Hidden) == 0 && task.validation == nullptr &&
        !options_.stop_gain && task.teacher.is_exact() && !options_.noisy())
      warm_start_ = fits[best_of(fits)].params;
    if (!options_.refit || all_must_stop(task, options_)) return fits;
    return run_restarts(task, options_, [&](std::size_t restart) { return refit(fits[restart], restart); });
  }

  // The parameters whose whole group is 0.
  [[nodiscard]] std::vector<bool> zero_edges(const std::vector<double>& params) const {
    const std::vector<bool> kept = groups_where([&](std::size_t index) { return params[index] != 0; });
    std::vector<bool> zero(params.size());
    for (std::size_t index = 0; index < params.size(); ++index)
      zero[index] = groups_[index] != kNone && !kept[groups_[index]];
    return zero;
  }

  [[nodiscard]] Candidate describe(Penalty penalty, const Fit& fit, double observations) const {
    const auto count = [&](const auto& holds) {
      return static_cast<double>(std::ranges::count(groups_where(holds), true));
    };
    const double possible = count([](std::size_t /*index*/) { return true; });
    const double edges = count([&](std::size_t index) { return fit.params[index] != 0; });
    Candidate candidate{penalty,
                        static_cast<std::size_t>(edges),
                        {fit.best.loss, fit.best.loss_error},
                        {fit.merit, fit.best.validation_error},
                        fit.is_unjudged};
    if (options_.selection == Selection::Bic || options_.selection == Selection::Ebic) {
      const auto kept = static_cast<double>(std::ranges::count(zero_edges(fit.params), false));
      candidate.criterion = {(2 * observations * fit.best.loss) + (kept * std::log(observations)),
                             2 * observations * candidate.loss.error};
    }
    if (options_.selection == Selection::Ebic && possible > 0)
      candidate.criterion.value += 2 * options_.ebic_gamma * edges * std::log(possible);
    return candidate;
  }

 private:
  // For each group, whether this holds for one of its parameters.
  [[nodiscard]] std::vector<bool> groups_where(const auto& holds) const {
    std::vector<bool> found(network_.edges.size() + network_.terms.size());
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      if (groups_[index] != kNone && holds(index)) found[groups_[index]] = true;
    }
    return found;
  }

  // A search that has saturated the outliers of an input goes on at the scale of its other values.
  [[nodiscard]] Fit run(const Task& task, const TrainOptions& options, Penalty penalty,
                        const std::vector<bool>& dropped, std::size_t restart,
                        std::vector<double> start) const {
    Fit fit = run_stage(task, options, penalty, dropped, {}, restart, std::move(start));
    const bool ended = fit.stop_reason == StopReason::Converged || fit.stop_reason == StopReason::Stalled;
    if (!ended || !options.searches() || penalty.any() || !task.judge.is_exact()) return fit;
    std::vector<bool> by_bulk;
    is_cut_short(options, [&] { by_bulk = past_their_outliers(task.judge, columns_, fit.params); });
    if (by_bulk.empty()) return fit;
    TrainOptions rest = options;
    rest.iterations.value() -= fit.iterations;
    return continued(fit, run_stage(task, rest, penalty, dropped, by_bulk, restart, fit.params));
  }

  [[nodiscard]] Fit run_stage(const Task& task, const TrainOptions& options, Penalty penalty,
                              const std::vector<bool>& dropped, const std::vector<bool>& by_bulk,
                              std::size_t restart, std::vector<double> start) const {
    const bool raw = options.method == Method::GradientDescent || options.method == Method::Sign;
    const Coordinates axes(network_, columns_, raw ? Coordinates::Kind::Raw : Coordinates::Kind::Standard,
                           penalty, dropped, by_bulk);
    Monitor monitor(task, axes, options, restart);
    std::vector<double> point = axes.point_of(start);
    monitor.start_from(std::move(start));
    auto* minimise = options.method == Method::Lbfgs ? minimise_by_lbfgs : minimise_by_small_steps;
    if (options.method == Method::ConjugateGradient) minimise = minimise_by_conjugate_gradient;
    Fit fit;
    if (is_cut_short(options, [&] { fit = minimise(monitor, std::move(point)); })) return monitor.abandon();
    return fit;
  }

  [[nodiscard]] Fit refit(const Fit& sparse, std::size_t restart) const {
    Fit fit = sparse;
    is_cut_short(options_, [&] {
      const auto exact = task_.exact_refit ? task_.exact_refit(task_.judge, sparse.params) : nullptr;
      const Task task = exact ? Task{*exact, *exact} : Task{task_.judge, task_.teacher};
      // An exact refit has the defaults of exact training, unless a step was chosen for the sampled fit.
      TrainOptions options =
          exact && !given_.step && !given_.stop_frozen ? settle_defaults(given_, task) : options_;
      options.on_checkpoint = options_.on_checkpoint;
      fit = continued(sparse, run(task, options, {}, zero_edges(sparse.params), restart, sparse.params));
      task_.validate(fit.params, fit.best);
      fit.merit = fit.best.validation_loss.value_or(fit.merit);
    });
    return fit;
  }

  const Task& task_;
  TrainOptions given_;
  TrainOptions options_;
  const Network& network_;
  std::vector<Column> columns_;
  std::vector<std::uint32_t> groups_;
  std::vector<double> warm_start_;
  std::mutex checkpoint_mutex_;
  double checkpoint_merit_ = INFINITY;
};

// Each penalty's mean loss on observations that its fit has not seen.
std::vector<Estimate> cross_validate(const Task& task, TrainOptions options) {
  const Dataset& data = task.judge.data();
  const Observations all(data);
  options.keep_trace = false;
  options.checkpoint_every = 0;
  std::vector<Estimate> losses(options.penalties().size());
  for (const Observations& part : all.deal(options.folds, derive_seed(options.seed, options.restarts))) {
    const std::vector<double> held_out = part.row_weights();
    const std::vector<double> kept = all.without(part).row_weights();
    if (std::ranges::max(held_out) == 0 || std::ranges::max(kept) == 0) {
      throw InputError(fmt::format("there are too few observations for {} folds", options.folds));
    }
    const Likelihood judge(task.judge.evaluator(), data, kept);
    const Likelihood teacher(task.teacher.evaluator(), data, kept);
    const Likelihood test(task.judge.evaluator(), data, held_out);
    const Task fold{judge, teacher, nullptr, task.exact_refit};
    Path path(fold, options);
    for (std::size_t index = 0; index < losses.size() && !all_must_stop(task, options); ++index) {
      const Fits fits = path.fit(options.penalties()[index]);
      const Sum loss = test.loss(fits[best_of(fits)].params.data(), false);
      const double share = test.total_weight() / task.judge.total_weight();
      losses[index].value += share * loss.total;
      losses[index].error += share * loss.total_error;  // the folds share a seed, so their errors may add up
    }
  }
  return losses;
}

// A sampled loss is already known, and would only come out the same again.
void complete_scores(const Likelihood& judge, Fit& fit) {
  if (fit.is_unjudged) return;
  const Sum loss = judge.is_exact() ? judge.loss(fit.params.data(), false)
                                    : Sum{.total = fit.best.loss, .total_error = fit.best.loss_error};
  fit.best.loss = loss.total;
  if (const auto gain = judge.information_gain(fit.params.data(), &loss))
    fit.best.information_gain = gain->value;
  if (const auto divergence = judge.divergence(loss)) fit.best.divergence = divergence->value;
}

// Unasked, the curvature is found only where it costs no more than the training did, or next to nothing.
bool information_is_cheap(const Task& task, const Fit& fit, std::size_t axes) {
  const Network& network = task.judge.evaluator().network();
  const double work = static_cast<double>(axes * task.judge.distinct_rows()) *
                      static_cast<double>(network.edges.size() + network.terms.size() + network.unit_count());
  return axes <= 500 && (axes <= fit.iterations || work < 2e8);
}

void add_information(const Task& task, const TrainOptions& options, const Path& path, Training& result) {
  const Fit& fit = result.fit();
  const std::vector<bool> dropped = options.refit ? path.zero_edges(fit.params) : std::vector<bool>{};
  const std::size_t free = fit.params.size() - std::ranges::count(dropped, true);
  if (!options.standard_errors && !information_is_cheap(task, fit, free)) return;
  const auto exact = task.exact_refit ? task.exact_refit(task.judge, fit.params) : nullptr;
  if (task.exact_refit && !exact && options.standard_errors)
    result.warnings.emplace_back("the edges that are kept are too wide for standard errors; raise " +
                                 option("l1"));
  const Likelihood& judge = exact ? *exact : task.judge;
  if (!judge.is_exact() || free > kMostInformationAxes) return;
  const Coordinates axes(judge.evaluator().network(), path.columns(), Coordinates::Kind::Standard, {},
                         dropped, past_their_outliers(judge, path.columns(), fit.params));
  result.information = observed_information(judge, axes, fit.params, options.standard_errors);
}

}  // namespace

Training train(const Task& task, const TrainOptions& given) {
  const TrainOptions options = resolve(given, task);
  const Network& network = task.judge.evaluator().network();
  const Dataset& data = task.judge.data();
  Training result{.method = options.method,
                  .weight_kind = data.weight_kind,
                  .observations = Observations(data).effective_count()};
  Path path(task, given);
  const std::vector<Penalty> penalties = options.penalties();
  std::vector<Fits> fits;
  for (std::size_t index = 0; index < penalties.size() && (index == 0 || !all_must_stop(task, options));
       ++index) {
    if (is_cut_short(options, [&] { fits.push_back(path.fit(penalties[index])); })) break;
    result.candidates.push_back(
        path.describe(penalties[index], fits.back()[best_of(fits.back())], result.observations));
  }
  if (fits.empty()) throw NoAnswer(fmt::format("{}, so nothing is saved", kInterruptedTooEarly));
  if (options.selection == Selection::CrossValidation) {
    std::vector<Estimate> losses;
    is_cut_short(options, [&] { losses = cross_validate(task, given); });
    for (std::size_t index = 0; index < fits.size() && !all_must_stop(task, options); ++index)
      result.candidates[index].criterion = losses[index];
  }
  const auto criterion = [](const Candidate& candidate) { return candidate.criterion.value; };
  result.chosen = std::ranges::min_element(result.candidates, {}, criterion) - result.candidates.begin();
  result.restarts = std::move(fits[result.chosen]);
  result.best = best_of(result.restarts);
  const bool interrupted = all_must_stop(task, options);
  const Fit& fit = result.fit();
  const Penalty penalty = options.refit ? Penalty{} : penalties[result.chosen];
  const bool was_cut_short = is_cut_short(options, [&] {
    for (Fit& each : result.restarts) complete_scores(task.judge, each);
    if (!penalty.any() && !interrupted) add_information(task, options, path, result);
  });
  if (interrupted || was_cut_short) result.restarts[result.best].stop_reason = StopReason::Interrupted;
  std::ranges::move(diagnose(network, path.columns(), fit.params, penalty, result.information),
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
