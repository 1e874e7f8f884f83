// The optimiser on the free units of an Ising network.
#pragma once

#include "runtime/solve/solver.hpp"

namespace bmc::optimise {

// `clamps` has a value for each unit, NaN where it is free.
GroundState least_energy(const Network& network, std::span<const double> clamps, const Effort& effort);

}  // namespace bmc::optimise
