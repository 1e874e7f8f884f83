// From a network to a plan for each choice of clamped units.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/plan/wide_tables.hpp"
#include "runtime/graph/plan.hpp"
#include "runtime/solve/engine.hpp"

namespace bmc::planar {
struct Layout;
}

namespace bmc::plan {

struct PlanOptions {
  bool tables_only = false;  // take table steps even where decimation would do
  bool for_kernel = true;    // otherwise the caller fits the tables into memory itself
  ContractionLimits tables;
  double most_work = 1e12;  // joint states for one row, beyond which a phase gets no plan

  // Tables up to this width take one row in each vector lane. Wider ones take a row at a time.
  std::uint32_t widest_across_rows = 10;
  bool per_row_params = true;  // without them, a phase that clamps nothing has only one row
  bool one_row = false;        // in every phase
  std::size_t ranks = 1;       // that can share the slices of the first phase, if it has one row
};

// A plan, and how a kernel runs its tables.
struct FittedPlan : Plan {
  std::optional<WideTables> wide;
  // With potentials: the entries of their tables, and of the results if those tables are narrow.
  double potential_entries = 0;
  double result_entries = 0;

  [[nodiscard]] double total_work() const { return wide ? wide->work() : work(); }
  [[nodiscard]] double table_bytes() const;

  // The mean of a unit that a star-triangle step removes depends on a triple moment, unless symmetry makes it
  // 0.
  [[nodiscard]] bool gives_all_means(Coding coding) const;
};

// Where a whole component of +-1 units has no field, symmetry makes every mean exactly 0.
std::vector<bool> symmetric_steps(const Plan& plan, Coding coding);

struct Phase {
  Clamping clamping = Clamping::Nothing;
  std::string_view name;
  bool needed_to_learn = true;  // under a joint objective, the Inputs phase serves only the information gain
  std::vector<UnitId> order;    // of the free units; it ends with those of the core
  std::vector<UnitId> core;     // the units that decimation cannot remove
  std::vector<std::vector<std::uint32_t>> core_graph;  // over positions in `core`
  std::vector<bool> core_touches_bias;
  std::uint32_t width = 0;
  double work = 0;                 // joint states for one row, before any slicing
  std::optional<FittedPlan> plan;  // unless the work or the memory is too much

  // Of the strategy.
  std::shared_ptr<const planar::Layout> planar;  // if set, a plan serves only rows with missing cells
  std::string reason;                            // why it is not solved exactly
  double seconds = 0;

  [[nodiscard]] bool decimatable() const { return core.empty(); }
  [[nodiscard]] bool exact() const { return plan || planar; }
  [[nodiscard]] EngineKind engine() const;
};

// Sees each phase once its core is known. Returns true to spare it a plan, and the search for a good order.
using Shortcut = std::function<bool(Phase&)>;

// The phase with the fewest clamps comes first, and the one with all visible units clamped last.
std::vector<Phase> plan_phases(const Network& network, const PlanOptions& options = {},
                               const Shortcut& shortcut = {});

// Throws InputError if decimation cannot solve a phase that learning needs. It seeks no order, and so is
// quick.
void require_decimatable(const Network& network);

// A plan in the order of `freest` in which every unit touches the bias. It gives every unit's mean, and
// lets each row clamp any unit.
std::optional<FittedPlan> plan_for_any_clamps(const Network& network, const Phase& freest,
                                              const PlanOptions& options);

// Whether a phase clamps no more than the one before, as when a network has no inputs.
bool repeats_previous(const std::vector<Phase>& phases, std::size_t index);

// The verdicts over the phases that learning needs.
bool decimatable(const std::vector<Phase>& phases);
EngineKind engine_of(const std::vector<Phase>& phases);
std::uint32_t width_of(const std::vector<Phase>& phases);

}  // namespace bmc::plan
