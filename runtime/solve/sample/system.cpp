#include "runtime/solve/sample/system.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::gibbs {

std::vector<double> System::moments_of(std::span<const std::uint32_t> counts, double chains) const {
  std::vector<double> moments(counts.size());
  std::ranges::transform(counts, moments.begin(), [&](double count) { return (2 * count / chains) - 1; });
  return moments;
}

void System::choose_scale() {
  scale = std::ldexp(1.0, std::max(0, std::ilogb(1 + magnitude) - 60));
}

}  // namespace bmc::gibbs
