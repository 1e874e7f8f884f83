#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

// The largest exponent, and how many states reach it. The choice is whether on does. On a grid, exponents
// differ by whole numbers but for rounding.
template <bool kOnGrid>
struct Maxima {
  using Entry = Maximum;
  using Choice = std::uint8_t;
  static constexpr int kCountStep = Maximum::kCountStep;

  static Entry term(Compensated exponent, double /*sum_of_units*/) { return {exponent}; }

  static void multiply(Entry& product, const Entry& factor) {
    product.exponent += factor.exponent;
    product.count *= factor.count;
    product.count_steps += factor.count_steps;
    if (product.count < 0x1p400) return;
    product.count = std::ldexp(product.count, -kCountStep);
    ++product.count_steps;
  }

  static Entry add(const Entry& off, const Entry& on, Choice& takes_on) {
    const double lead = on.exponent.minus(off.exponent);
    takes_on = lead > 0 ? 1 : 0;
    if (std::abs(lead) > (kOnGrid ? 0.5 : 0)) return lead > 0 ? on : off;
    const int steps = std::max(off.count_steps, on.count_steps);
    const auto scaled = [&](const Entry& entry) {
      return std::ldexp(entry.count, kCountStep * (entry.count_steps - steps));
    };
    return {off.exponent, scaled(off) + scaled(on), steps};
  }
};

}  // namespace bmc
