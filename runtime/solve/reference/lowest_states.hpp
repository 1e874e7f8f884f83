#pragma once

#include "runtime/solve/reference/query.hpp"
#include "runtime/solve/solver.hpp"

namespace bmc {

// The `count` states of least energy in ascending order, or all if there are fewer.
std::vector<StateWithEnergy> lowest_states(const Query& query, std::size_t count);

}  // namespace bmc
