// Table steps too wide to take a row in each lane. They take one row at a time, as contractions whose factors
// come from the slots and whose moments go back there.
#pragma once

#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ops/slots.hpp"

namespace bmc::codegen {

// The contractions of all programs, which every variant shares.
struct WideData {
  WideData(ir::Builder& builder, const Kernel& kernel);

  Value words;
  Value lists;     // of the actions of schedules, and of the clamps of sliced units
  Value programs;  // a WideWords for each
};

class WideSteps {
 public:
  WideSteps(ir::Builder& builder, const Kernel& kernel, const WideData& data, const Variant& variant);

  // Adds to log Z, in plain numbers or else in extended ones. With `and_back` it then leaves the moments.
  void run(const Call& call, Value program, Value and_back) const;

  // Sets the sliced units to each of their states that the row's clamps allow.
  void for_slices(const Slots& slots, Value program, const ir::Builder::Block& body) const;
  [[nodiscard]] Value is_sliced(Value program) const;

 private:
  [[nodiscard]] Value sharing_ranks(Value program) const;

  ir::Builder& builder_;
  const Kernel& kernel_;
  const WideData& data_;
  ir::Function plain_;
  ir::Function extended_;
};

}  // namespace bmc::codegen
