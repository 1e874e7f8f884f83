// From a network to a plan for each choice of clamped units.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/engine.hpp"
#include "runtime/exact/plan.hpp"

namespace bmc::plan {

inline constexpr std::uint32_t kMaxTableWidth = 10;

// Which units a phase clamps.
enum class Clamping : std::uint8_t { Nothing, Inputs, Visible };

struct Phase {
  Clamping clamping = Clamping::Nothing;
  bool needed_to_learn = true;  // under a joint objective, the Inputs phase serves only the information gain
  std::vector<UnitId> order;    // of the free units; it ends with those of the core
  std::vector<UnitId> core;     // the units that decimation cannot remove
  std::vector<std::vector<std::uint32_t>> core_graph;  // over positions in `core`
  std::vector<bool> core_touches_bias;
  std::uint32_t width = 0;
  std::optional<Plan> plan;  // unless the order is too wide for tables

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] bool decimatable() const { return core.empty(); }
  [[nodiscard]] EngineKind engine() const;
};

struct PlanOptions {
  bool tables_only = false;  // take table steps even where decimation would do
};

// The phase with the fewest clamps comes first, and the one with all visible units clamped last.
std::vector<Phase> plan_phases(const Network& network, const PlanOptions& options = {});

// A plan in the order of `freest` in which every unit touches the bias. It gives every unit's mean, and
// lets each row clamp any unit.
Plan plan_for_any_clamps(const Network& network, const Phase& freest);

// Whether a phase clamps no more than the one before, as when a network has no inputs.
bool repeats_previous(const std::vector<Phase>& phases, std::size_t index);

// The verdicts over the phases that learning needs.
bool decimatable(const std::vector<Phase>& phases);
EngineKind engine_of(const std::vector<Phase>& phases);
std::uint32_t width_of(const std::vector<Phase>& phases);

}  // namespace bmc::plan
