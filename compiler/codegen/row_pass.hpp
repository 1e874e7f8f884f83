// One pass over a call's rows in one variant: log Z under each row's clamps, with everything that the call
// asks for.
#pragma once

#include "compiler/codegen/parameters.hpp"
#include "compiler/codegen/results.hpp"
#include "compiler/codegen/sweeps.hpp"

namespace bmc::codegen {

// The constant data that the passes of all variants share.
struct KernelData {
  KernelData(ir::Builder& builder, const Kernel& kernel);

  std::vector<StepTables> step_tables;
  Parameters parameters;
  Results results;
  Value real_inputs;   // for each input, whether it is real
  Value term_factors;  // two slots for each term: its real inputs, or kOneSlot
};

// Defines `int pass(const bmc_call*, double sign, double weight_sum)`, for a checked call whose workspace is
// aligned. It adds sign * log Z to the values, and sign / weight_sum times the weighted sums to the total and
// the gradients.
ir::Function define_row_pass(ir::Builder& builder, const Kernel& kernel, const KernelData& data,
                             const Variant& variant);

}  // namespace bmc::codegen
