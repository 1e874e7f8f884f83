#include "runtime/solve/sample/route.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/solve/sample/anneal.hpp"

namespace bmc::gibbs {
namespace {

// The deviation of the exponent from some beta on.
struct Width {
  double beta;
  double deviation;

  // A population that has not yet met a better mode looks settled, so beta never leaps.
  [[nodiscard]] double step_from(double from) const { return kSpread * std::min(1 / deviation, from); }
};

std::vector<Width> measure_widths(const System& system, double last, bool mixes, const Effort& effort) {
  const Moves moves = system.moves();
  Population pilot(system, moves, pilot_chains(mixes), derive_seed(~effort.seed, 0));
  const Pace pace{kSpread, sweeps_in_step(0, mixes)};
  pilot.cool_adaptively(pace, effort.job);
  for (std::vector<Width> widths;;) {
    const Width width = widths.emplace_back(Width{pilot.beta(), std::sqrt(pilot.exponents().variance)});
    const double next = width.beta + width.step_from(width.beta);
    if (next >= last) return widths;
    pilot.cool_through({&next, 1}, pace.sweeps, effort.job);
  }
}

// Reweighting could miss a rare phase, so the chains halt at each stop and are measured only there.
double add_halt(std::vector<RouteStep>& route, RouteStep step, Width width, std::span<const double> stops) {
  constexpr std::size_t kRounds = 4;
  const std::size_t stop = std::ranges::lower_bound(stops, step.beta) - stops.begin();
  const std::size_t end = std::ranges::upper_bound(stops, step.beta) - stops.begin();
  const double stride = width.step_from(step.beta);
  if (stop == end) {
    route.push_back(step);
    return std::min(step.beta + stride, stops[stop]);
  }
  const bool is_crowded = stop > 0 && step.beta - stops[stop - 1] < stride / 8;
  route.push_back({step.beta, 0, (is_crowded ? 1 : kRounds) * step.sweeps / sweeps_in_step(0), stop, end, 1});
  return std::min(step.beta + stride, stops[std::min(end, stops.size() - 1)]);
}

// Chains that mix creep past the stops, and are reweighted to all that are near. So many stops cost no more
// than few. They creep slowest where the heat capacity is high, since it bounds the time that clusters need
// to forget their energy (Li and Sokal, "Rigorous Lower Bound on the Dynamic Critical Exponents of the
// Swendsen-Wang Algorithm").
double add_glide(std::vector<RouteStep>& route, RouteStep step, Width width, std::span<const double> stops,
                 std::size_t spins) {
  constexpr double kFarthest = 0.05;  // as a share of beta; when cold, rare flips would weigh too much
  constexpr double kLeastRounds = 4;  // within reach on one side
  constexpr double kRoundsInDeviation = 10;
  const double heat_capacity =
      std::pow(step.beta * width.deviation, 2) / std::max(1.0, static_cast<double>(spins));
  const double creep =
      std::min(kFarthest * step.beta / kLeastRounds,
               1 / (width.deviation * kRoundsInDeviation * (1 + std::min(heat_capacity, 3.0))));
  step.reach = std::min(1.2 / width.deviation, kFarthest * step.beta);
  step.first_stop = std::ranges::lower_bound(stops, step.beta - step.reach) - stops.begin();
  step.end_stop = std::ranges::upper_bound(stops, step.beta + step.reach) - stops.begin();
  if (step.first_stop == step.end_stop) {
    route.push_back(step);
    return std::clamp(stops[step.end_stop] - step.reach, step.beta + creep,
                      step.beta + width.step_from(step.beta));
  }
  // The ends make up for having neighbours on one side only.
  const double sides = (step.beta == stops.front() ? 0.5 : 0) + (step.beta == stops.back() ? 0.5 : 0);
  step.rounds = step.sweeps / kSweepsInRound * (1 + static_cast<std::size_t>(sides * step.reach / creep));
  step.sweeps = 0;
  route.push_back(step);
  return std::min(step.beta + creep, stops.back());
}

}  // namespace

std::vector<RouteStep> plan_route(const System& system, std::span<const double> stops, bool mixes,
                                  const Effort& effort) {
  const std::vector<Width> widths = mixes || stops.size() > 1
                                        ? measure_widths(system, stops.back(), mixes, effort)
                                        : std::vector{Width{1, 1}};
  std::vector<RouteStep> route;
  for (double beta = 1; route.empty() || route.back().beta < stops.back();) {
    const Width width = *(std::ranges::upper_bound(widths, beta, {}, &Width::beta) - 1);
    const RouteStep passing{.beta = beta, .sweeps = sweeps_in_step(effort.samples, mixes)};
    beta = mixes ? add_glide(route, passing, width, stops, system.size())
                 : add_halt(route, passing, width, stops);
  }
  return route;
}

}  // namespace bmc::gibbs
