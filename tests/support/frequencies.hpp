// Compares how often states were drawn with their chances.
#pragma once

#include <cmath>
#include <map>

#include "support/catch.hpp"
#include "support/enumerate.hpp"

namespace bmc::test {

// `draw(count, consume)` must hand so many states to `consume`.
void check_frequencies(const Enumeration& exact, std::size_t count, const auto& draw) {
  std::map<std::vector<double>, double> counts;
  draw(count, [&](const std::vector<double>& state) { ++counts[state]; });
  double total = 0;
  for (std::size_t index = 0; index < exact.states.size(); ++index) {
    const double expected = static_cast<double>(count) * exact.chances[index];
    CAPTURE(index);
    REQUIRE_THAT(counts[exact.states[index]],
                 WithinAbs(expected, (5 * std::sqrt(expected)) + (expected > 1e-6 ? 3 : 0.5)));
    total += counts[exact.states[index]];
  }
  REQUIRE(total == count);
}

}  // namespace bmc::test
