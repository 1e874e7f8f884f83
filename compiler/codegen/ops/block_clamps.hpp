// Loads and checks a block's inputs and outputs. A bad one leaves the function with its error code.
#pragma once

#include "compiler/codegen/ops/kernel_data.hpp"

namespace bmc::codegen {

inline constexpr double kLargestSize = 1e300;  // of S, in docs/exact.md

class BlockClamps {
 public:
  BlockClamps(const Kernel& kernel, const KernelData& data, const Frame& frame, const Call& call,
              const Rows& rows)
      : builder_(frame.builder()), kernel_(kernel), data_(data), frame_(frame), call_(call), rows_(rows) {}

  // Returns each row's largest magnitude, or 1 if that is more.
  Value load_inputs();

  // Returns whether any is missing.
  Value load_outputs();

  // `bound` is at least the sum of the terms' magnitudes. It settles nearly every block; only where it does
  // not are real inputs multiplied out.
  void check_size(const Frame& terms, Value bound, Value offset);

 private:
  void load_columns(Value array, std::size_t columns, lower::Slot first, int error,
                    const std::function<Value(Value column, Value values)>& valid);
  [[nodiscard]] Value is_state(Value values) const;

  ir::Builder& builder_;
  const Kernel& kernel_;
  const KernelData& data_;
  const Frame& frame_;
  const Call& call_;
  const Rows& rows_;
};

}  // namespace bmc::codegen
