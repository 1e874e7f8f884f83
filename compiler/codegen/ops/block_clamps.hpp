// Loads and checks a block's inputs, outputs and drives. A bad one leaves the function with its error code.
#pragma once

#include "compiler/codegen/ops/kernel_data.hpp"
#include "runtime/model/range.hpp"

namespace bmc::codegen {

class BlockClamps {
 public:
  BlockClamps(const Kernel& kernel, const KernelData& data, const Slots& slots, const Call& call,
              const Rows& rows, unsigned vector_lanes)
      : builder_(slots.builder()),
        kernel_(kernel),
        data_(data),
        slots_(slots),
        call_(call),
        rows_(rows),
        vector_lanes_(vector_lanes) {}

  // Returns the largest magnitude that multiplies a term in each row, or 1 if that is more.
  Value load_inputs();

  // Returns whether any is missing.
  Value load_outputs();

  // Returns a bound on the sum of their magnitudes in a row.
  Value load_drives(const Panel& panel);

  // `bound` is at least the sum of the terms' magnitudes, to which `rest` adds. It settles nearly every
  // block; only where it does not are real inputs multiplied out.
  void check_size(const Slots& terms, Value bound, Value rest);

 private:
  // Returns the largest sum of magnitudes in a row.
  Value copy_columns(Value array, std::size_t columns, lower::Slot first, Value scale);
  void check_input_states();
  [[nodiscard]] Value is_state(Value values) const;  // of a two-state unit
  [[nodiscard]] Value is_state(Value values, Value slot) const;

  ir::Builder& builder_;
  const Kernel& kernel_;
  const KernelData& data_;
  const Slots& slots_;
  const Call& call_;
  const Rows& rows_;
  unsigned vector_lanes_;
};

}  // namespace bmc::codegen
