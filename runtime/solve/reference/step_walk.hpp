// Visits the states of a step's neighbours in order, following where each falls in some other tables.
#pragma once

#include "runtime/graph/plan.hpp"

namespace bmc {

// A step's result has an entry for each state of its neighbours, with the first one fastest.
std::size_t entry_in_result(const Plan& plan, std::uint32_t step, const auto& state_of_step) {
  std::size_t entry = 0;
  for (std::size_t stride = 1; const std::uint32_t other : plan.neighbours(step)) {
    entry += stride * state_of_step(other);
    stride *= plan.steps[other].states;
  }
  return entry;
}

class StepWalk {
 public:
  StepWalk(const Plan& plan, std::uint32_t step)
      : plan_(plan), step_(step), states_(plan.steps[step].width + 1) {}

  // Tables are numbered in the order that they are added.
  void add_child(std::uint32_t child) {
    add([&](std::uint32_t step) {
      return entry_in_result(plan_, child, [&](std::uint32_t other) { return other == step ? 1 : 0; });
    });
  }
  void add_potential(const Network& network, const Potential& potential) {
    add([&](std::uint32_t step) { return potential.stride(network, plan_.steps[step].unit); });
  }

  [[nodiscard]] std::size_t entry(std::size_t table, std::uint32_t own_state) const {
    return tables_[table].entry + (own_state * tables_[table].own_stride);
  }
  [[nodiscard]] std::uint32_t state_of_arm(std::size_t arm) const { return states_[arm]; }

  void advance() {
    const auto neighbours = plan_.neighbours(step_);
    std::size_t arm = 0;
    for (; arm < neighbours.size() && ++states_[arm] == plan_.steps[neighbours[arm]].states; ++arm)
      states_[arm] = 0;
    for (Table& table : tables_) table.entry += table.jumps[arm];
  }

 private:
  struct Table {
    std::size_t own_stride;
    std::vector<std::size_t> jumps;  // by the arm that a carry stops at; they wrap around to go back
    std::size_t entry = 0;
  };

  void add(const auto& stride_of) {
    Table& table = tables_.emplace_back(Table{stride_of(step_)});
    table.jumps.reserve(states_.size());
    std::size_t back = 0;
    for (const std::uint32_t neighbour : plan_.neighbours(step_)) {
      const std::size_t stride = stride_of(neighbour);
      table.jumps.push_back(stride - back);
      back += stride * (plan_.steps[neighbour].states - 1);
    }
    table.jumps.push_back(0);
  }

  const Plan& plan_;
  std::uint32_t step_;
  std::vector<std::uint32_t> states_;
  std::vector<Table> tables_;
};

}  // namespace bmc
