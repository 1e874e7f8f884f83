// What a compiled library tells the Gibbs runtime about its network, as bytes.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "runtime/solve/sample/sampler.hpp"

namespace bmc {

struct Description {
  Network network;  // without names
  gibbs::Method method;
  std::array<bool, 4> exact{};  // by Clamping
};

std::string encode(const Description& description);

// Nothing if the bytes come from another version of bmc.
std::optional<Description> decode(const char* bytes);

}  // namespace bmc
