#include "compiler/search/workbench.hpp"

#include <cmath>
#include <numeric>

#include "compiler/search/axes.hpp"
#include "compiler/search/draft_loss.hpp"
#include "compiler/search/prior.hpp"
#include "runtime/learn/liblbfgs.hpp"

namespace bmc::search {
namespace {

constexpr double kFirstStep = 0.1;    // as a share of Newton's step for each edge alone
constexpr double kLongestReach = 12;  // in log odds. Longer steps seldom gain, and may leave the lanes' range
constexpr std::size_t kWindow = 6;    // iterations
constexpr double kLeastProgress = 0.3;  // within those, in nats of total log-likelihood

// The parameters with their objective, the loss without the penalty, and the clamped phase's gradient.
struct Trial {
  std::vector<double> params;
  Sum objective;
  double loss = 0;
  std::vector<double> moments;
};

Trial try_params(const Problem& problem, const DraftLoss& loss, std::vector<double> params) {
  Sum clamped = loss.clamped(params.data(), true);
  Sum sum = loss.free(params.data(), true);
  sum.add(clamped, -1);
  const double plain = sum.total;
  sum.total += penalty_of(problem, loss.draft, loss.layout, params.data(), sum.gradient.data());
  return {std::move(params), std::move(sum), plain, std::move(clamped.gradient)};
}

void take_trial(Draft& draft, const Layout& layout, const Trial& trial) {
  draft.take_values(trial.params);
  draft.loss = trial.loss;
  draft.objective = trial.objective.total;
  for (UnitId unit = 0; unit < draft.unit_count(); ++unit) {
    if (layout.biases[unit] != kNone)
      std::copy_n(&trial.moments[layout.biases[unit]], draft.slots(unit), draft.means[unit].begin());
  }
}

}  // namespace

void Workbench::fit(Draft& draft, std::size_t most_iterations, std::size_t least_iterations) {
  const DraftLoss loss(draft, fitted, *ranks);
  const std::vector<double>& start = loss.network.values;
  Trial trial = try_params(problem, loss, start);
  take_trial(draft, loss.layout, trial);
  const Axes axes(problem, draft, loss.layout, trial.moments);

  // liblbfgs first takes a step of length 1.
  const std::vector<double> first_slope = axes.slope_of(trial.objective.gradient);
  const double unit = kFirstStep * std::sqrt(std::transform_reduce(first_slope.begin(), first_slope.end(),
                                                                   first_slope.begin(), 0.0));
  std::vector<double> reached(axes.size());
  std::vector<double> history{draft.objective};
  const auto evaluate = [&](learn::Point point, std::span<double> slope) -> double {
    std::vector<double> step(point.size());
    std::ranges::transform(point, reached, step.begin(), std::minus());
    const double reach = unit * axes.reach_of(step);
    if (reach > kLongestReach) return INFINITY;
    if (reach > 0) {
      std::vector<double> params = axes.change_for(point);
      for (std::size_t at = 0; at < params.size(); ++at) params[at] = start[at] + (unit * params[at]);
      trial = try_params(problem, loss, std::move(params));
    }
    std::ranges::transform(axes.slope_of(trial.objective.gradient), slope.begin(),
                           [&](double own) { return unit * own; });
    return trial.objective.total;
  };
  const auto work_of_fit = [&] {
    return loss.work_done() + ((kWorkOfSetUp + (kWorkOfIteration * static_cast<double>(history.size()))) *
                               static_cast<double>(axes.size() + 50));
  };
  const auto goes_on = [&](learn::Point point, learn::Point /*slope*/, double value) {
    if (!(value < history.back())) return false;  // NOLINT(readability-simplify-boolean-expr): NaN fails too
    std::ranges::copy(point, reached.begin());
    take_trial(draft, loss.layout, trial);
    history.push_back(value);
    return history.size() <= most_iterations && !must_stop() &&
           (history.size() <= least_iterations || work + work_of_fit() < most_work) &&
           (history.size() <= kWindow ||
            history[history.size() - 1 - kWindow] - value > kLeastProgress / problem.observations);
  };
  if (unit > 0) {
    lbfgs_parameter_t settings = learn::lbfgs_settings(axes.size());
    settings.m = std::min(settings.m, static_cast<int>(most_iterations));
    settings.linesearch = LBFGS_LINESEARCH_BACKTRACKING_WOLFE;
    settings.wolfe = 0.999;
    settings.max_linesearch = 16;
    learn::run_lbfgs(reached, settings, {evaluate, goes_on});
  }
  work += work_of_fit();
}

void Workbench::validate(Draft& draft) {
  const DraftLoss loss(draft, judged, *ranks);
  const double* params = loss.network.values.data();
  draft.validation_loss = loss.free(params, false).total - loss.clamped(params, false).total;
  work += loss.work_done() + (kWorkOfSetUp * static_cast<double>(loss.layout.size));
}

}  // namespace bmc::search
