// Table steps too wide to take a row in each lane. They take one row, put consecutive entries in the lanes,
// and work in blocks that stay in the cache and that the caller's threads may share.
//
// Entries are Extended numbers, so one arithmetic without exp or log is right at every temperature.
#pragma once

#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ops/slots.hpp"

namespace bmc::codegen {

// The doubles of scratch space that a step of this width needs.
std::size_t wide_scratch_numbers(std::uint32_t width);

// The records of all programs, which every variant shares.
struct WideData {
  WideData(ir::Builder& builder, const Kernel& kernel);

  Value words;
  Value starts;  // in `words`, three for each program: its forward records, its reverse records, its sliced
                 // clamps
};

class WideSteps {
 public:
  WideSteps(ir::Builder& builder, const Kernel& kernel, const WideData& data, const Variant& variant);

  void run(bool reverse, const Call& call, Value program) const;

  // Sets the sliced units to each of their states that the row's clamps allow.
  void for_slices(const Slots& slots, Value program, const ir::Builder::Block& body) const;
  [[nodiscard]] Value is_sliced(Value program) const;

 private:
  [[nodiscard]] Value sliced_units(Value program) const;
  [[nodiscard]] Value sharing_ranks(Value program) const;

  ir::Builder& builder_;
  const Kernel& kernel_;
  const WideData& data_;
  ir::Function run_records_;
};

}  // namespace bmc::codegen
