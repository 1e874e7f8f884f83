// The steps by which chains go on from beta = 1 through the stops of a scan, and where they are measured.
#pragma once

#include "runtime/solve/sample/population.hpp"

namespace bmc::gibbs {

inline constexpr std::size_t kSweepsInRound = 2;

struct RouteStep {
  double beta;
  std::size_t sweeps;  // before the rounds, each of which ends in a measurement
  std::size_t rounds;
  // The measurements count for these stops: in full at beta, and hardly at all at the distance `reach`.
  std::size_t first_stop;
  std::size_t end_stop;
  double reach;
};

// The stops ascend from 1. A pilot run fixes the steps, since adapting them to a run's chains would bias it.
std::vector<RouteStep> plan_route(const System& system, std::span<const double> stops, bool mixes,
                                  const Effort& effort);

}  // namespace bmc::gibbs
