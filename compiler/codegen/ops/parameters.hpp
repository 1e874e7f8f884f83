// From the caller's parameters to the terms of H/T, and from the terms' moments back to the gradient.
#pragma once

#include "compiler/codegen/ops/results.hpp"

namespace bmc::codegen {

class Parameters {
 public:
  Parameters(ir::Builder& builder, const lower::Terms& terms);

  // `starts` holds one address if all rows share the array, and one for each lane otherwise. A frame of one
  // lane still moves parameters `vector_lanes` at a time.

  // Returns the sum of the terms' magnitudes.
  [[nodiscard]] Value load_terms(const Frame& frame, const std::vector<Value>& starts, Value temperature,
                                 unsigned vector_lanes) const;

  // Adds the block's share to the gradient, or replaces it where `is_first` holds.
  // Returns whether a derivative overflowed.
  [[nodiscard]] Value add_gradient(const Frame& frame, const std::vector<Value>& starts,
                                   unsigned vector_lanes, Value is_first,
                                   const TermDerivatives& derivatives) const;

 private:
  using Visit = std::function<void(Value term, Value parameter)>;

  // Visits the terms with parameters of their own: `lanes` consecutive ones at a time, and the rest singly.
  void for_own_terms(Value groups, unsigned lanes, const Visit& visit_many, const Visit& visit_one) const;
  void for_uses(Value parameter, const std::function<void(Value term, Value coefficient)>& visit) const;

  ir::Builder& builder_;
  const lower::Terms& terms_;
  Value own_groups_;
  Value own_groups_by_unit_;
  Value own_singles_;
  Value first_tied_;
  Value tied_;
  Value tied_coefficients_;
  Value fixed_;
  Value fixed_values_;
};

}  // namespace bmc::codegen
