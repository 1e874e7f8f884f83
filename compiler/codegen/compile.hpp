// The way into code generation. Libraries and the JIT get the same object file.
#pragma once

#include <memory>
#include <string>

#include "compiler/codegen/kernel.hpp"
#include "compiler/codegen/link/backend.hpp"
#include "runtime/solve/engine.hpp"

namespace bmc::codegen {

std::string compile(const Kernel& kernel, Output output);

// For this process: the widest variant that the CPU runs, and nothing that only a library needs.
KernelOptions jit_options();

std::unique_ptr<Engine> jit_compile(const Kernel& kernel);

}  // namespace bmc::codegen
