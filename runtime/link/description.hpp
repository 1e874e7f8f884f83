// What a compiled library tells the runtime library about its network, as bytes.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "runtime/solve/sample/sampler.hpp"

namespace bmc {

struct Description {
  Network network;  // without names
  gibbs::Method method;
  // By Clamping: what the kernel solves, and what the planar solver does.
  std::array<bool, 4> exact{};
  std::array<bool, 4> planar{};
  bool samples = true;  // the rest; otherwise the planar solver tries that too
};

std::string encode(const Description& description);

// Nothing if the bytes come from another version of bmc.
std::optional<Description> decode(const char* bytes);

}  // namespace bmc
