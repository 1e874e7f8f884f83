// A fixed order in which to sum out the free units of one phase.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/graph/elimination_tree.hpp"
#include "runtime/model/adjacency.hpp"

namespace bmc {

struct Step {
  enum class Kind : std::uint8_t {
    Pairwise,  // at most two neighbours besides the bias, so the result is weights and fields again
    Star,      // three neighbours and no field: the star-triangle rule
    Table,     // any other step; the result is a table over the neighbours' states
  };

  UnitId unit = 0;
  Kind kind = Kind::Pairwise;
  bool has_field = false;  // whether the unit touches the bias when its turn comes
  std::uint8_t states = 2;
  std::uint32_t width = 0;
};

struct Plan : EliminationTree {
  std::vector<Step> steps;
  std::vector<std::uint32_t> step_of;  // for each unit; kNone if it is clamped

  // Ascending by the first step among their units, which takes them. One with no free unit has kNone.
  std::vector<Potential> potentials;
  std::vector<std::uint32_t> potential_steps;
  [[nodiscard]] std::span<const Potential> potentials_at(std::uint32_t step) const;
  [[nodiscard]] bool has_potential_tables() const;

  [[nodiscard]] double entries(std::size_t step) const;  // of its result
  [[nodiscard]] double joint_states(std::size_t step) const { return entries(step) * steps[step].states; }
  [[nodiscard]] double work() const;  // joint states over all steps
  // The width at which two-state units would have as many joint states as the largest step.
  [[nodiscard]] double width_in_bits() const;

  // For two-state units, a step's joint states have its unit in bit 0 and its neighbours above. These are the
  // bits of its parent's joint states that its result depends on.
  [[nodiscard]] std::uint64_t bits_in_parent(std::size_t step) const;

  [[nodiscard]] bool uses(Step::Kind kind) const;
};

// Works out the steps for an order of the free units. `has_field` says, for each unit, whether it touches
// the bias at the start.
Plan make_plan(const Adjacency& adjacency, std::span<const UnitId> order, const std::vector<bool>& has_field);

}  // namespace bmc
