#pragma once

#include "compiler/codegen/kernel.hpp"

namespace bmc::codegen {

// Defines NAME_log_z and NAME_loss, with all the code behind them.
void define_entry_points(ir::Builder& builder, const Kernel& kernel);

}  // namespace bmc::codegen
