// One pass over a call's rows in one variant: log Z under each row's clamps, with everything that the call
// asks for.
#pragma once

#include "compiler/codegen/ops/kernel_data.hpp"

namespace bmc::codegen {

inline const std::vector<ir::Type> kPassParameters{ir::kPointer, ir::kReal, ir::kReal, ir::kBool, ir::kBool};

// Defines `int pass(const bmc_call*, double sign, double weight_sum, bool is_first, bool paired)`, for a
// checked call whose workspace is aligned. It adds sign * log Z to the values, and sign / weight_sum times
// the weighted sums to the total and the gradients. A first pass overwrites the gradient by parameter. A
// paired pass takes the loss in place of log Z.
ir::Function define_row_pass(ir::Builder& builder, const Kernel& kernel, const KernelData& data,
                             const Variant& variant, bool row_by_row);

}  // namespace bmc::codegen
