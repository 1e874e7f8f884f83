// Whole states by sampling. `clamps` has a value for each unit, NaN where it is free.
#pragma once

#include "runtime/exact/moments.hpp"
#include "runtime/gibbs/engine.hpp"

namespace bmc::gibbs {

// These two throw NoAnswer if the runs disagree or are contradicted.

// The states follow the distribution, but two of them may share an ancestor in a population. Returns their
// effective sample size: how many independent states would be as good.
double draw_states(const Network& network, std::span<const double> clamps, Method method,
                   const Effort& effort, std::size_t count,
                   const std::function<void(const std::vector<double>&)>& consume);

struct SampledMoments {
  Moments value;
  Moments error;
};
SampledMoments sampled_moments(const Network& network, std::span<const double> clamps, Method method,
                               const Effort& effort);

// The state of least energy that annealing meets. Nothing proves it the least of all.
std::vector<double> low_energy_state(const Network& network, std::span<const double> clamps,
                                     const Effort& effort);

// Where each of `count` chains ends when it is annealed on its own, through T and on down to T / 10.
std::vector<std::vector<double>> anneal_chains(const Network& network, std::span<const double> clamps,
                                               const double* params, std::size_t count, std::uint64_t seed);

}  // namespace bmc::gibbs
