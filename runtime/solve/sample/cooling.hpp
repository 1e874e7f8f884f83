// One stretch of a scan: a checked anneal to its first temperature, whose chains then cool through the
// others.
#pragma once

#include "runtime/solve/sample/reduction.hpp"
#include "runtime/solve/sample/scan.hpp"

namespace bmc::gibbs {

// The temperatures descend, and the reduction is for the first, with nothing decimated. Unless the chains
// mix, a later point is missing where the runs disagree or a bound contradicts them. Throws NoAnswer if that
// is so at the first.
std::vector<std::optional<ThermalPoint>> cool_through(const Network& network, const Reduction& reduction,
                                                      std::span<const double> temperatures, Schedule schedule,
                                                      const Effort& effort);

}  // namespace bmc::gibbs
