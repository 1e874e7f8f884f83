// One row's question to the interpreter.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/graph/plan.hpp"
#include "runtime/parallel/job.hpp"
#include "runtime/support/compensated.hpp"

namespace bmc {

struct Query {
  const Network& network;
  const Adjacency& adjacency;
  const Plan& plan;
  std::span<const double> clamps;  // for each unit; NaN if it is free. Units of the plan may be clamped too.
  const double* params = network.values.data();
  double temperature = network.temperature;
  double memory = 1e9;  // bytes
  std::span<const UnitId>
      sliced;  // free units that the plan leaves out, to be summed over one state at a time
  std::function<void(std::size_t joint_states)> on_step;
  Job job;

  [[nodiscard]] std::size_t slice_count() const;
  // Gives each sliced unit its state in that slice. The first one changes fastest.
  void for_sliced_states(std::size_t slice,
                         const std::function<void(UnitId, std::uint32_t state)>& visit) const;

  // Asks the query with the sliced units clamped to their states in `slice`.
  template <typename Ask>
  auto in_slice(std::size_t slice, const Ask& ask) const {
    std::vector<double> values(clamps.begin(), clamps.end());
    for_sliced_states(
        slice, [&](UnitId unit, std::uint32_t state) { values[unit] = network.value_of(unit, state); });
    return ask(Query{network, adjacency, plan, values, params, temperature, memory, {}, on_step, job});
  }

  // Whether the plan leaves the unit out.
  [[nodiscard]] bool is_clamped(UnitId unit) const { return plan.step_of[unit] == kNone; }
  [[nodiscard]] double scaled(const Weight& weight) const { return weight.value(params) / temperature; }

  // A potential's part of -H/T in each entry, or kLogOfZero. With `whole`, each term is rounded.
  [[nodiscard]] std::vector<Compensated> table_of(const Potential& potential, bool whole = false) const;
  // The product of the literals of units outside the plan.
  [[nodiscard]] double clamped_part(const Product& product) const;

  // The part of -H/T that no unit of the plan touches, or kLogOfZero.
  [[nodiscard]] Compensated clamped_terms() const;
  // The sum of the two-state units outside the plan.
  [[nodiscard]] double clamped_sum() const;
};

// Whether the terms of H/T are small enough for every result to be finite.
bool in_range(const Network& network, std::span<const double> clamps, const double* params,
              double temperature);

// The field on a step's unit from its bias, its clamped neighbours and its own edges to later steps.
class LocalField {
 public:
  LocalField(const Query& query, std::uint32_t step);

  // For each state of the neighbours in turn, with the first one fastest.
  Compensated next() {
    Compensated field = low_[low_state_];
    field += high_[high_state_];
    if (++low_state_ == low_.size()) std::tie(low_state_, high_state_) = std::pair(0, high_state_ + 1);
    return field;
  }

 private:
  // Tables over each half of the neighbours cost next to nothing beside one over all of them.

  std::vector<Compensated> low_;
  std::vector<Compensated> high_;
  std::size_t low_state_ = 0;
  std::size_t high_state_ = 0;
};

}  // namespace bmc
