// The star-triangle rule, with what only this solver needs of it: T = 0, and two derivatives by 1 / T.
#pragma once

#include "runtime/solve/planar/layout.hpp"
#include "runtime/solve/planar/spins.hpp"

namespace bmc::planar {

// Adds to the couplings what the removals leave behind. Returns what they add to log Z, with its derivatives.
// At T = 0, only the couplings' values mean anything.
Coupling remove_all(std::span<const Removal> removals, double temperature, std::vector<Coupling>& couplings);

// Gives the links of the removed spins their means, from those of the others.
void recover_means(std::span<const Removal> removals, double temperature,
                   const std::vector<Coupling>& couplings, std::vector<double>& means);

// The field on a removed spin.
double field_on(const Removal& removal, const std::vector<Coupling>& couplings, const Signs& spins);

}  // namespace bmc::planar
