// Random bits for inner loops, where only their speed matters. The high ones are the best.
#pragma once

#include "runtime/support/random.hpp"

namespace bmc {

inline std::uint64_t first_bits(RandomStream& random) {
  return static_cast<std::uint64_t>(random.uniform() * 0x1p53);
}

// Knuth's linear congruential generator.
inline std::uint64_t next_bits(std::uint64_t bits) {
  return (bits * 6364136223846793005U) + 1442695040888963407U;
}

}  // namespace bmc
