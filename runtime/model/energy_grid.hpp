#pragma once

#include <optional>
#include <span>

#include "runtime/model/network.hpp"

namespace bmc {

// A spacing of which every term of H that has a free unit is a whole multiple, but for rounding. Two energies
// are then tied exactly if they are less than half of it apart. `clamps` is NaN where a unit is free.
std::optional<double> energy_grid(const Network& network, std::span<const double> clamps);

}  // namespace bmc
