#pragma once

#include <cstdint>
#include <string>

#include "runtime/model/network.hpp"

namespace bmc::codegen {

inline constexpr int kAbiVersion = 1;

// Covers everything but the network's name, its temperature and the values of its parameters.
std::uint64_t structure_hash(const Network& network);

// A library exports each function under its plain name and also with this suffix. The header calls the
// latter, so it links only with a library of which all that it says is true.
std::string link_suffix(const Network& network, bool sampled);

// The text of NAME.h, for C99 and C++.
std::string header_text(const Network& network, bool sampled);

}  // namespace bmc::codegen
