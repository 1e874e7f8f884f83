// One row's question to the interpreter.
#pragma once

#include <span>
#include <vector>

#include "runtime/exact/plan.hpp"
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

  // Whether the plan leaves the unit out.
  [[nodiscard]] bool is_clamped(UnitId unit) const { return plan.step_of[unit] == kNone; }
  [[nodiscard]] double scaled(const Weight& weight) const { return weight.value(params) / temperature; }

  // The part of -H/T that no unit of the plan touches.
  [[nodiscard]] Compensated clamped_terms() const;
};

// Throws InputError unless the terms of H/T are small enough for every result to be finite.
void check_range(const Network& network, std::span<const double> clamps, const double* params,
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
