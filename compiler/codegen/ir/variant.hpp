// The instruction sets that kernels are built for.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/codegen/ir/ir.hpp"

namespace bmc::codegen {

struct Variant {
  std::string_view name;
  std::string_view features;  // as LLVM names them
  unsigned lanes;             // doubles in a register
  int level;                  // a CPU runs every variant up to its own level
};

// Those of this architecture, narrowest first. The first runs on any of its CPUs.
std::vector<Variant> all_variants();

// Those that this CPU can run, narrowest first.
std::vector<Variant> host_variants();

// The level of the CPU that the generated code finds itself on, as an Int32.
ir::Value emit_cpu_level(ir::Builder& builder);

}  // namespace bmc::codegen
