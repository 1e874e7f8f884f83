// From one object file to the bytes of a library.
#pragma once

#include <string>

namespace bmc::codegen {

std::string static_library(const std::string& object, const std::string& name);

// Runs the system's C compiler, $CC or cc, as the linker. Throws InputError if that fails.
std::string shared_library(const std::string& object, const std::string& name);

}  // namespace bmc::codegen
