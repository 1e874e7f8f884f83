// Finds the units whose states follow from some clamps and the forbidden products.
#pragma once

#include <span>

#include "runtime/model/network.hpp"

namespace bmc {

// `clamps` has a value for each unit, NaN where it is free. The result also clamps each unit that has only
// one state left, which changes no answer. Throws ForbiddenError if some unit has none.
std::vector<double> with_forced_units(const Network& network, std::span<const double> clamps);

}  // namespace bmc
