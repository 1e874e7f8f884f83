// From one object file to the bytes of a library.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace bmc::codegen {

std::string static_library(const std::string& object, const std::string& name);

// The flags that link libbmc_gibbs, which lies beside this program or in ../lib.
std::vector<std::string> gibbs_link_flags();

// Runs the system's C compiler, $CC or cc, as the linker. Throws InputError if that fails.
std::string shared_library(const std::string& object, const std::string& name,
                           const std::vector<std::string>& link_flags);

// One that was built or installed with the running program.
std::optional<std::filesystem::path> find_own_library(const std::string& name);

}  // namespace bmc::codegen
