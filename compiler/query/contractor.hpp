// Draws, ground states and moments of wide networks, by compiled contractions.
#pragma once

#include <memory>

#include "compiler/plan/wide_tables.hpp"
#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

// The tables' program, and the code of each semiring, compiled when it is first needed. Threads may share it.
class Contractions;
std::shared_ptr<const Contractions> make_contractions(std::shared_ptr<const plan::WideTables> tables);

// For queries on the tables' own plan, all of whose steps are table steps, and none of whose units is
// clamped. It serves one job, for whose slices and batches it keeps the tables' memory.
std::unique_ptr<SliceSolver> make_contractor(std::shared_ptr<const Contractions> contractions);

}  // namespace bmc
