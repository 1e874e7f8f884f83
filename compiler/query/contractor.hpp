// Draws, ground states and moments of wide networks, by compiled contractions.
#pragma once

#include <memory>

#include "compiler/plan/wide_tables.hpp"
#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

// For queries on the tables' own plan, all of whose steps are table steps, and none of whose units is
// clamped. Each semiring is compiled when it is first needed. Threads may share it.
std::unique_ptr<SliceSolver> make_contractor(std::shared_ptr<const plan::WideTables> tables);

}  // namespace bmc
