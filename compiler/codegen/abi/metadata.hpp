#pragma once

#include "compiler/codegen/ir/ir.hpp"
#include "runtime/model/network.hpp"

namespace bmc::codegen {

// Defines the functions of the C ABI that give counts and names.
void define_metadata(ir::Builder& builder, const Network& network, std::size_t workspace_size);

}  // namespace bmc::codegen
