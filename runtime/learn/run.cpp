#include "runtime/learn/run.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/learn/features.hpp"
#include "runtime/learn/monitor.hpp"
#include "runtime/learn/pseudo/rough_fit.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

Fit run_stage(const Run& run, Penalty penalty, const std::vector<bool>& dropped,
              const std::vector<bool>& by_bulk, std::vector<double> start) {
  const Method method = run.options.method;
  const bool raw =
      method == Method::GradientDescent || method == Method::Sign || method == Method::Persistent;
  const Coordinates axes(run.task.judge.network(), run.columns,
                         raw ? Coordinates::Kind::Raw : Coordinates::Kind::Standard, penalty, dropped,
                         by_bulk);
  Monitor monitor(run.task, axes, run.options, run.restart);
  std::vector<double> point = axes.point_of(start);
  monitor.start_from(std::move(start));
  auto* minimise = run.options.searches() ? minimise_by_lbfgs : minimise_by_small_steps;
  if (method == Method::ConjugateGradient) minimise = minimise_by_conjugate_gradient;
  if (method == Method::Persistent) minimise = minimise_by_persistent_chains;
  Fit fit;
  if (is_cut_short(run.options, [&] { fit = minimise(monitor, std::move(point)); })) return monitor.abandon();
  return fit;
}

// Gives each unit the bias under which it has the mean of its column, while the others are at theirs.
void match_means(const Network& network, const std::vector<Column>& columns, std::vector<double>& params) {
  std::vector<double> fields(network.unit_count());
  for (const auto& [a, b, weight] : network.edges) {
    fields[a] += weight.value(params.data()) * columns[b].mean;
    fields[b] += weight.value(params.data()) * columns[a].mean;
  }
  for (UnitId unit = 0; unit < fields.size(); ++unit) {
    const Weight& bias = network.biases[unit];
    const double on = std::clamp(share_of({unit, 1}, network, columns), 1e-4, 1 - 1e-4);
    const double field = network.temperature * std::log(on / (1 - on)) / (1 - network.off_value());
    if (!bias.fixed()) params[bias.parameter] = (field - fields[unit]) / bias.coefficient;
  }
}

}  // namespace

bool is_cut_short(const TrainOptions& options, const std::function<void()>& work) {
  try {
    work();
    return false;
  } catch (const Cancelled&) {
    if (!options.is_interrupted()) throw;
    return true;
  }
}

bool all_must_stop(const Task& task, const TrainOptions& options) {
  return sum_over(*options.restart_ranks, sum_over(task.judge.ranks(), options.is_interrupted() ? 1 : 0)) > 0;
}

Fit continued(const Fit& first, Fit second) {
  if (second.is_blank) return first;
  for (TracePoint& point : second.trace) point.iteration += first.iterations;
  second.trace.insert(second.trace.begin(), first.trace.begin(), first.trace.end());
  second.iterations += first.iterations;
  return second;
}

// A search that has saturated the outliers of an input goes on at the scale of its other values.
Fit Run::fit(Penalty penalty, const std::vector<bool>& dropped, std::vector<double> start) const {
  const auto* pseudo = dynamic_cast<const Pseudolikelihood*>(&task.teacher);
  const auto sparse =
      pseudo != nullptr && !dropped.empty() ? std::optional(pseudo->without(dropped)) : std::nullopt;
  Run own{sparse ? Task{*sparse, *sparse, task.validation} : task, options, columns, restart};
  Fit first = run_stage(own, penalty, dropped, {}, std::move(start));
  const bool ended = first.stop_reason == StopReason::Converged || first.stop_reason == StopReason::Stalled;
  if (!ended || !options.searches() || penalty.any() || !task.judge.is_exact()) return first;
  std::vector<bool> by_bulk;
  is_cut_short(options, [&] { by_bulk = past_their_outliers(own.task.judge, columns, first.params); });
  if (by_bulk.empty()) return first;
  own.options.iterations.value() -= first.iterations;
  return continued(first, run_stage(own, penalty, dropped, by_bulk, first.params));
}

std::vector<double> Run::start(Penalty penalty) const {
  if (restart == 0 && !options.start.empty()) return options.start;
  const Loss& rows = task.judge;
  const Network& network = rows.network();
  std::vector<double> values = starting_values(network, columns, restart > 0, options.init_scale.value(),
                                               derive_seed(options.seed, ~restart));
  if (options.iterations == 0 || (restart == 0 && has_given_values(network))) return values;
  const bool has_hidden = network.has(Role::Hidden);
  if (has_hidden && (options.head_start || options.method == Method::Persistent))
    match_means(network, columns, values);
  if (!options.head_start) return values;

  const TrainOptions quiet{
      .method = Method::Persistent, .seed = options.seed, .interrupted = options.interrupted};
  is_cut_short(options, [&] {
    if (!has_hidden) {
      values = fit_roughly(rows, columns, penalty, quiet).params;
      return;
    }
    const UnknownLoss unknown(network, rows.data(), rows.row_weights(), rows.job());
    const Task cheap{unknown, unknown};
    values = Run{cheap, settle_defaults(quiet, cheap), columns, restart}.fit(penalty, {}, values).params;
  });
  return values;
}

}  // namespace bmc::learn
