#pragma once

#include <cstdint>
#include <string>

#include "runtime/network/network.hpp"

namespace bmc::codegen {

inline constexpr int kAbiVersion = 1;

// Covers everything but the network's name, its temperature and the values of its parameters.
std::uint64_t structure_hash(const Network& network);

// The text of NAME.h, for C99 and C++.
std::string header_text(const Network& network, bool sampled);

}  // namespace bmc::codegen
