// Whole states, found by running the elimination backwards.
#pragma once

#include <cstdint>

#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

// Exact, independent draws. Entry [unit * count + draw] is a free unit's state.
std::vector<std::uint8_t> draw_states(const SliceSolver& solver, const Query& query, std::size_t count,
                                      std::uint64_t seed);

// As SliceSolver::maximum, for a query that may have sliced units.
Maximum maximum_of_slices(const SliceSolver& solver, const Query& query, bool on_grid,
                          std::vector<double>& state);

std::vector<double> ground_state(const SliceSolver& solver, const Query& query);

// The query's temperature must be the spacing of its `energy_grid`.
GroundState counted_ground_state(const SliceSolver& solver, const Query& query);

}  // namespace bmc
