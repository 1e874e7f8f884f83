#include "runtime/learn/monitor.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <utility>

#include "runtime/solve/sample/sampler.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

// As many rows as there are samples, drawn by weight, with each known cell moved to another state at random.
// Units of forbidden products stay, so that every row remains possible.
Dataset noisy_rows(const Likelihood& source, const TrainOptions& options, std::uint64_t seed) {
  const Network& network = source.network();
  const std::vector<UnitId> units = network.visible_units();
  std::vector<std::uint8_t> choices = network.state_counts;
  for (const Product& product : network.forbidden) {
    for (const Literal literal : product) choices[literal.unit] = 1;
  }
  const RowSet& rows = source.rows();
  DatasetBuilder builder(network);
  RandomStream random(seed);
  double due = random.uniform();
  for (std::size_t index = 0; index < rows.rows.size(); ++index) {
    due += rows.weights[index] * static_cast<double>(options.samples);
    while (due >= 1) {
      due -= 1;
      std::vector<double> cells = source.data().cells(rows.rows[index]);
      for (std::size_t column = 0; column < cells.size(); ++column) {
        const std::uint32_t states = choices[units[column]];
        if (states < 2 || std::isnan(cells[column])) continue;
        const std::uint32_t state = Network::state_of(cells[column]);
        if (random.uniform() >= (state > 0 ? options.noise_off : options.noise_on)) continue;
        const auto further = states == 2 ? 0 : static_cast<std::uint32_t>(random.uniform() * (states - 1));
        cells[column] = (state + 1 + further) % states;
      }
      builder.add_row(cells);
    }
  }
  return std::move(builder).finish();
}

}  // namespace

double steepest(std::span<const double> slope) {
  double largest = 0;
  for (const double entry : slope) largest = std::max(largest, std::abs(entry));
  return largest;
}

bool retreat(std::vector<double>& point, const std::function<double(const std::vector<double>&)>& value_of) {
  constexpr double kSaturated = 10;
  bool moved = false;
  for (std::vector<double> nearer = point; steepest(point) > kSaturated; point = nearer, moved = true) {
    for (double& entry : nearer) entry /= 4;
    if (value_of(nearer) >= value_of(point)) break;
  }
  return moved;
}

Monitor::Monitor(const Task& watched, const Coordinates& axes, const TrainOptions& chosen,
                 std::size_t restart)
    : task(watched), coordinates(axes), options(chosen), restart_(restart) {}

std::uint64_t Monitor::seed(std::uint64_t part) const {
  return derive_seed(derive_seed(derive_seed(options.seed, restart_), fit_.iterations), part);
}

std::vector<double> Monitor::teacher_gradient(const std::vector<double>& params) const {
  const auto difference = [&](const Likelihood& teacher) {
    Sum sum{.gradient = teacher.free_gradient(params.data(), options.samples, seed(0))};
    sum.add({.gradient = teacher.clamped_gradient(params.data(), options.samples, seed(1))}, -1);
    return sum.gradient;
  };
  const auto& teacher = dynamic_cast<const Likelihood&>(task.teacher);
  if (!options.noisy()) return difference(teacher);
  const Dataset noisy = noisy_rows(teacher, options, seed(2));
  return difference(Likelihood(teacher.evaluator(), noisy));
}

bool Monitor::wants_report(std::size_t iterations) const {
  const auto is_due = [&](std::size_t every) {
    return every > 0 && (fit_.iterations + iterations) % every == 0;
  };
  return is_due(options.check_every.value()) || is_due(options.checkpoint_every);
}

bool Monitor::advance(std::span<const double> point, std::optional<double> loss, std::size_t iterations) {
  if (std::exchange(started_, true)) fit_.iterations += iterations;
  point_.assign(point.begin(), point.end());
  loss_ = loss;
  checked_ = false;
  // A sampled loss can take longer than all the updates of persistent chains.
  const bool starts_unchecked = options.method == Method::Persistent && !task.judge.is_exact();
  if (options.check_every == 0) {
    keep_unjudged();
  } else if (fit_.iterations % options.check_every.value() == 0 &&
             (fit_.iterations > 0 || !starts_unchecked)) {
    check();
  }
  if (options.checkpoint_every > 0 && fit_.iterations > 0 && fit_.iterations % options.checkpoint_every == 0)
    options.on_checkpoint(
        fit_.params.empty() ? Fit{.params = present_params(), .merit = DBL_MAX, .is_unjudged = true} : fit_);
  if (!stop_ && sum_over(task.judge.ranks(), options.is_interrupted() ? 1 : 0) > 0)
    stop_ = StopReason::Interrupted;
  if (!stop_ && fit_.iterations >= options.iterations.value()) stop_ = StopReason::Iterations;
  return !stop_;
}

std::vector<double> Monitor::present_params() const {
  return fit_.iterations == 0 && !start_.empty() ? start_ : coordinates.params_at(point_);
}

void Monitor::keep_unjudged() {
  checked_ = fit_.is_unjudged = true;
  fit_.params = present_params();
  fit_.best.iteration = fit_.iterations;
  fit_.merit = -static_cast<double>(fit_.iterations);
  if (options.on_progress) options.on_progress(restart_, {fit_.iterations, NAN, NAN});
}

void Monitor::check() {
  checked_ = true;
  std::vector<double> params = present_params();
  const Sum loss = loss_ ? Sum{*loss_} : task.judge.loss(params.data(), false);
  TracePoint now{fit_.iterations, loss.total,
                 loss.total + coordinates.lasso().value(point_) + coordinates.l2_penalty(point_)};
  const Likelihood* likelihood = task.likelihood();
  fit_.is_unjudged = likelihood == nullptr;
  if (likelihood != nullptr && !likelihood->has_missing_cells() &&
      (options.keep_trace || options.stop_gain)) {
    now.information_gain = likelihood->information_gain(params.data(), &loss).value().value;
    if (const auto divergence = likelihood->divergence(loss)) now.divergence = divergence->value;
  }
  now.loss_error = loss.total_error;
  task.validate(params, now);
  if (options.keep_trace) fit_.trace.push_back(now);
  if (options.on_progress) options.on_progress(restart_, now);

  if (options.stop_gain && now.information_gain.value() < *options.stop_gain) stop_ = StopReason::Gain;
  if (options.stop_annealing > 0 && passes_annealing(params)) stop_ = StopReason::Annealing;
  const double merit =
      now.validation_loss.value_or(options.stop_gain ? now.information_gain.value() : now.objective);
  const bool by_objective = !now.validation_loss && !options.stop_gain;
  if (is_as_good_as_any({merit, by_objective ? loss.total_error : 0}) || fit_.params.empty() ||
      stop_ == StopReason::Annealing) {
    fit_.params = std::move(params);
    fit_.best = now;
    fit_.merit = merit;
  }
}

// Training lowers the objective by far less than a sampled loss can show, so later weights lose to earlier
// ones only where they are clearly worse.
bool Monitor::is_as_good_as_any(Estimate merit) {
  constexpr double kErrorsOfDoubt = 3;
  merit_to_beat_ = std::min(merit_to_beat_, merit.value + (kErrorsOfDoubt * merit.error));
  return merit.value - (kErrorsOfDoubt * merit.error) <= merit_to_beat_;
}

// Whether every anneal from each input pattern ends in outputs that the data pair with it.
bool Monitor::passes_annealing(const std::vector<double>& params) const {
  const Network& network = task.judge.network();
  const Dataset& data = task.judge.data();
  const std::vector<UnitId> outputs = network.outputs();
  std::map<std::uint32_t, std::vector<std::vector<double>>> answers;
  for (const std::uint32_t row : task.judge.rows().rows) {
    data.format.unpack_outputs(data.row(row),
                               answers[data.pattern_of_row[row]].emplace_back(outputs.size()).data());
  }
  return std::ranges::all_of(answers, [&](const auto& entry) {
    const std::vector<double> clamps = clamps_of_row(network, data, data.row_of_pattern[entry.first], false);
    const auto is_answer = [&](const std::vector<double>& state) {
      return std::ranges::any_of(entry.second, [&](const std::vector<double>& answer) {
        return std::ranges::equal(answer, outputs, {}, {}, [&](UnitId unit) { return state[unit]; });
      });
    };
    return std::ranges::all_of(
        gibbs::anneal_chains(network, clamps, params.data(), options.stop_annealing, seed(3 + entry.first)),
        is_answer);
  });
}

Fit Monitor::abandon() {
  // A sampled loss is seldom checked, and the steps since then should not be lost.
  if (!task.judge.is_exact() && fit_.best.iteration < fit_.iterations &&
      (fit_.params.empty() || (task.validation == nullptr && !options.stop_gain))) {
    if (fit_.params.empty()) fit_.merit = DBL_MAX;
    fit_.params = present_params();
    fit_.is_unjudged = true;
    fit_.best.information_gain = fit_.best.divergence = std::nullopt;
  }
  fit_.is_blank = fit_.params.empty();
  fit_.stop_reason = StopReason::Interrupted;
  return std::move(fit_);
}

Fit Monitor::finish_at(double steepness) {
  return finish(steepness <= std::max(kNearlyFlatSlope, options.flat_slope) ? StopReason::Converged
                                                                            : StopReason::Stalled);
}

Fit Monitor::finish(StopReason reason) {
  if (!checked_) check();
  fit_.stop_reason = stop_.value_or(reason);
  return std::move(fit_);
}

}  // namespace bmc::learn
