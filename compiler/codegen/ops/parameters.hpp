// From the caller's parameters to the terms of H/T, and from the terms' moments back to the gradient.
#pragma once

#include "compiler/codegen/ops/results.hpp"

namespace bmc::codegen {

class Parameters {
 public:
  Parameters(ir::Builder& builder, const lower::Terms& terms);

  // `starts` holds one address if all rows share the array, and one for each lane otherwise. Slots of one
  // lane still move parameters `vector_lanes` at a time.

  // Returns the sum of the terms' magnitudes.
  [[nodiscard]] Value load_terms(const Slots& slots, const Starts& starts, Value temperature,
                                 unsigned vector_lanes) const;

  // Adds the block's share to the gradient, or replaces it where `is_first` holds.
  // Returns whether a derivative overflowed.
  [[nodiscard]] Value add_gradient(const Starts& starts, unsigned vector_lanes, Value is_first,
                                   const Derivatives& derivatives) const;

 private:
  // Visits the terms with parameters of their own: `lanes` consecutive ones at a time, and the rest singly.
  void for_own_terms(unsigned lanes,
                     const std::function<void(Value term, Value parameter, unsigned count)>& visit) const;
  void for_uses(Value parameter, const std::function<void(Value term, Value coefficient)>& visit) const;

  ir::Builder& builder_;
  const lower::Terms& terms_;
  Value own_groups_;
  Value own_singles_;
  Value first_tied_;
  Value tied_;
  Value tied_coefficients_;
  Value fixed_;
  Value fixed_values_;
};

}  // namespace bmc::codegen
