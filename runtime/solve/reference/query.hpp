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

  [[nodiscard]] std::size_t slice_count() const { return std::size_t{1} << sliced.size(); }

  // Asks the query with the sliced units clamped to the bits of `slice`.
  template <typename Ask>
  auto in_slice(std::size_t slice, const Ask& ask) const {
    std::vector<double> values(clamps.begin(), clamps.end());
    for (std::size_t bit = 0; bit < sliced.size(); ++bit)
      values[sliced[bit]] = (slice >> bit & 1U) != 0 ? 1 : network.off_value();
    return ask(Query{network, adjacency, plan, values, params, temperature, memory, {}, on_step, job});
  }

  // Whether the plan leaves the unit out.
  [[nodiscard]] bool is_clamped(UnitId unit) const { return plan.step_of[unit] == kNone; }
  [[nodiscard]] double scaled(const Weight& weight) const { return weight.value(params) / temperature; }

  // The part of -H/T that no unit of the plan touches.
  [[nodiscard]] Compensated clamped_terms() const;
  // The sum of the units outside the plan, but for real inputs.
  [[nodiscard]] double clamped_sum() const;
};

// Whether the terms of H/T are small enough for every result to be finite.
bool in_range(const Network& network, std::span<const double> clamps, const double* params,
              double temperature);

// The field on a step's unit from its bias, its clamped neighbours and its own edges to later steps.
class LocalField {
 public:
  LocalField(const Query& query, std::uint32_t step);

  [[nodiscard]] Compensated at(std::uint64_t state) const {
    Compensated field = low_[state & (low_.size() - 1)];
    return field += high_[state >> low_bits_];
  }

 private:
  // Tables over each half of the neighbours cost next to nothing beside one over all of them.
  std::uint32_t low_bits_;
  std::vector<Compensated> low_;
  std::vector<Compensated> high_;
};

}  // namespace bmc
