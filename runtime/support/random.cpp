#include "runtime/support/random.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bmc {

std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t part) {
  return r123::Philox4x64{}({{part, 0, 0, 0}}, {{seed, 1}})[0];
}

void RandomStream::refill() {
  const auto block = r123::Philox4x64{}({{counter_++, 0, 0, 0}}, {{seed_, 0}});
  std::copy(block.begin(), block.end(), bits_.begin());
  next_ = 0;
}

double RandomStream::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace bmc
