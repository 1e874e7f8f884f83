// Searches for the ground state of spins with no tuning. It proves nothing.
#pragma once

#include "runtime/solve/optimise/race.hpp"

namespace bmc::optimise {

// The work of one search by default, given that of one pass.
double default_work(double pass_work);

// The best of each search, lowest first, of which there is always one. The race's target is for the energy
// plus `offset`.
std::vector<Found> minimise(const Ising& ising, double offset, double work, Race& race);

}  // namespace bmc::optimise
