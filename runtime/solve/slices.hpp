#pragma once

#include "runtime/solve/engine.hpp"

namespace bmc {

// Collective: log Z of one row, and its moments, where each rank's kernel sums only its own slices.
int join_slices(const Ranks& ranks, const Network& network, int (*log_z_of_own_slices)(const bmc_call*),
                const bmc_call& call);

}  // namespace bmc
