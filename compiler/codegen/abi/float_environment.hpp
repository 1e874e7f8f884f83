// Kernels count on rounding to nearest, on subnormal numbers, and on overflowing quietly in a lane whose
// result they discard. Their callers may have set the processor otherwise.
#pragma once

#include "compiler/codegen/ir/ir.hpp"

namespace bmc::codegen {

// Each runs `work` in an environment, and then puts back the one that it found, with its flags. `work` should
// only call functions: LLVM may move arithmetic of its own across the change.
void in_default_environment(ir::Builder& builder, const std::function<void(ir::Value found)>& work);
void in_environment(ir::Builder& builder, ir::Value environment, const ir::Builder::Block& work);

}  // namespace bmc::codegen
