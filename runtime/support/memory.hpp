#pragma once

#include <filesystem>

namespace bmc {

// The bytes that this process may use: the least of the machine's memory and the limits of its control
// groups, of Slurm and of ulimit.
double allowed_memory();

// The least limit on the process's own control groups and their ancestors, in either version; or infinity.
double control_group_memory(const std::filesystem::path& root = "/");

}  // namespace bmc
