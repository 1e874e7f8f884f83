// Copies a block's means, correlations and input gradient from its slots to the caller's arrays.
#pragma once

#include "compiler/codegen/ops/frame.hpp"
#include "compiler/codegen/ops/rows.hpp"

namespace bmc::codegen {

// The derivative of a block's weighted log Z by a term is a moment times a factor: a clamped value or 1,
// times the row weights over T.
class TermDerivatives {
 public:
  TermDerivatives(const Frame& frame, Value slots) : frame_(frame), slots_(slots) {}

  [[nodiscard]] Value moment(Value term) const;
  [[nodiscard]] Value factor(Value term) const;
  // How many terms from this one on have its factor, up to a group.
  [[nodiscard]] Value alike_factors(Value term) const;

 private:
  const Frame& frame_;
  Value slots_;
};

class Results {
 public:
  Results(ir::Builder& builder, const Kernel& kernel);

  [[nodiscard]] TermDerivatives term_derivatives(const Frame& frame, Value program, Value temperature) const;

  // With a `share`, it adds that much of each moment to what the arrays hold.
  void write_moments(const Frame& frame, const Call& call, const Rows& rows, Value program,
                     std::optional<Value> share) const;

  // Returns whether a derivative overflowed.
  [[nodiscard]] Value add_input_gradient(const Frame& frame, const Call& call, const Rows& rows,
                                         Value program) const;

 private:
  [[nodiscard]] Value moment_slot(Value program, Value term, int factor) const;
  [[nodiscard]] Value mean_slot(Value program, Value unit) const;

  ir::Builder& builder_;
  const Kernel& kernel_;
  Value mean_slots_;    // for each program and unit, and then a unit that is always 1
  Value moment_slots_;  // two for each program and term
  Value clamped_ends_;
  Value input_links_;  // (term, the other unit)
  Value first_input_links_;
};

}  // namespace bmc::codegen
