// A fixed order in which to sum out the free units of one phase.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/network/adjacency.hpp"
#include "runtime/network/network.hpp"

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
  std::uint32_t width = 0;
  std::size_t first_neighbour = 0;
};

struct Plan {
  std::vector<Step> steps;
  std::vector<std::uint32_t> step_of;  // for each unit; kNone if it is clamped
  std::vector<std::uint32_t> neighbour_steps;

  // The later steps whose units this one touches when its turn comes, ascending. The first is its parent:
  // the step that uses its result, and that touches all the others.
  [[nodiscard]] std::span<const std::uint32_t> neighbours(std::size_t step) const {
    return {neighbour_steps.data() + steps[step].first_neighbour, steps[step].width};
  }
  [[nodiscard]] std::uint32_t parent(std::size_t step) const {
    return steps[step].width == 0 ? kNone : neighbours(step)[0];
  }

  // Where `neighbour` stands among the neighbours of `step`.
  [[nodiscard]] std::uint32_t arm(std::size_t step, std::uint32_t neighbour) const;

  // A step's joint states have its unit in bit 0 and its neighbours above. These are the bits of its parent's
  // joint states that its result depends on.
  [[nodiscard]] std::uint64_t bits_in_parent(std::size_t step) const;

  [[nodiscard]] std::vector<std::vector<std::uint32_t>> children() const;
  // The steps with each subtree in one piece, so that a result is used soon after it is made.
  [[nodiscard]] std::vector<std::uint32_t> postorder(
      const std::vector<std::vector<std::uint32_t>>& children) const;
  [[nodiscard]] double work() const;  // joint states over all steps
  [[nodiscard]] std::uint32_t width() const;
  [[nodiscard]] bool uses(Step::Kind kind) const;
};

// Works out the steps for an order of the free units. `has_field` says, for each unit, whether it touches
// the bias at the start.
Plan make_plan(const Adjacency& adjacency, std::span<const UnitId> order, const std::vector<bool>& has_field);

}  // namespace bmc
