#pragma once

#include <cstdint>
#include <string>

#include "compiler/codegen/kernel.hpp"

namespace bmc::codegen {

inline constexpr int kAbiVersion = 1;

// Covers everything but the network's name, its temperature and the values of its parameters.
std::uint64_t structure_hash(const Network& network);

// A library exports each function under its plain name and also with this suffix. The header calls the
// latter, so it links only with a library of which all that it says is true.
std::string link_suffix(const Kernel& kernel);

// Whether a library calls libbmc_gibbs, to sample or for the planar solver.
bool needs_runtime(const Kernel& kernel);

// The text of NAME.h, for C99 and C++.
std::string header_text(const Kernel& kernel);

}  // namespace bmc::codegen
