// From LLVM IR to position-independent machine code for this architecture.
#pragma once

#include <string>

#include "compiler/codegen/ir/ir.hpp"

namespace bmc::codegen {

enum class Output : std::uint8_t { Object, Assembly, Llvm };

// Optimises the builder's module, and returns it in the given form.
std::string translate(ir::Builder& builder, Output output);

void initialise_llvm();

}  // namespace bmc::codegen
