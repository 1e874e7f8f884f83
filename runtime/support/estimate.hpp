// A sampled number, with its standard error.
#pragma once

#include <algorithm>

namespace bmc {

struct Estimate {
  double value = 0;
  double error = 0;
};

// Standard errors by which an estimate must pass a known bound to be refused. Chance does that once in 10^5.
inline constexpr double kContradiction = 5;

// Raises an estimate to a bound that the truth cannot be below. False if the estimate contradicts the bound.
[[nodiscard]] inline bool raise_to(double bound, double& value, double error) {
  const bool contradicts = error > 0 && value < bound - (kContradiction * error);
  value = std::max(value, bound);
  return !contradicts;
}

}  // namespace bmc
