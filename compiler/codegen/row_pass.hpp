// One pass over a call's rows in one variant: log Z under each row's clamps, with everything that the call
// asks for.
#pragma once

#include "compiler/codegen/parameters.hpp"
#include "compiler/codegen/results.hpp"
#include "compiler/codegen/sweeps.hpp"
#include "compiler/codegen/wide_tables.hpp"

namespace bmc::codegen {

// The constant data that the passes of all variants share.
struct KernelData {
  KernelData(ir::Builder& builder, const Kernel& kernel);

  std::vector<StepTables> step_tables;
  Parameters parameters;
  Results results;
  WideData wide;
  Value real_inputs;   // for each input, whether it is real
  Value term_factors;  // two slots for each term: its real inputs, or kOneSlot
};

// The program for the rows of a call, as an Int; kNone if the kernel has none.
Value choose_program(const Kernel& kernel, const Call& call, Value some_missing);

// Whether that program has wide tables.
Value is_wide(const Kernel& kernel, Value program);

inline const std::vector<ir::Type> kPassParameters{ir::kPointer, ir::kReal, ir::kReal, ir::kBool};

// Defines `int pass(const bmc_call*, double sign, double weight_sum, bool is_first)`, for a checked call
// whose workspace is aligned. It adds sign * log Z to the values, and sign / weight_sum times the weighted
// sums to the total and the gradients. A first pass clears each row's own gradient before that.
ir::Function define_row_pass(ir::Builder& builder, const Kernel& kernel, const KernelData& data,
                             const Variant& variant, bool row_by_row);

}  // namespace bmc::codegen
