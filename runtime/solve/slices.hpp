// Sums slices, whether the interpreter takes them in turn or ranks share them.
#pragma once

#include <cmath>

#include "runtime/solve/engine.hpp"
#include "runtime/support/compensated.hpp"

namespace bmc {

inline double log_of(const Compensated& entry) {
  return entry.high;
}

// Logarithms of sums. The choice is the probability of on.
struct LogSums {
  using Entry = Compensated;
  using Choice = double;

  static Entry term(Compensated exponent, double /*sum_of_units*/) { return exponent; }
  static void multiply(Entry& product, const Entry& factor) { product += factor; }

  static Entry add(const Entry& off, const Entry& on, Choice& chance_of_on) {
    const double log_odds = on.minus(off);
    const double lesser_odds = std::exp(-std::abs(log_odds));
    chance_of_on = (log_odds > 0 ? 1 : lesser_odds) / (1 + lesser_odds);
    Entry sum = log_odds > 0 ? on : off;
    return sum += std::log1p(lesser_odds);
  }
};

// Sees each slice, with the choice between all slices before it and itself.
template <typename Arithmetic>
using OnChoice = std::function<void(std::size_t, typename Arithmetic::Choice)>;

template <typename Arithmetic>
typename Arithmetic::Entry sum_slices(std::size_t count, const auto& entry_of,
                                      const OnChoice<Arithmetic>& on_choice = {}) {
  typename Arithmetic::Entry total = entry_of(0);
  for (std::size_t slice = 1; slice < count; ++slice) {
    typename Arithmetic::Choice choice{};
    total = Arithmetic::add(total, entry_of(slice), choice);
    if (on_choice) on_choice(slice, choice);
  }
  return total;
}

// A kernel's log Z where none of its own slices is allowed: twice the least that is in range.
inline constexpr double kLogOfNoSlice = -2e300;

// Collective: log Z of one row, and its moments, where each rank's kernel sums only its own slices.
int join_slices(const Ranks& ranks, const Network& network, int (*log_z_of_own_slices)(const bmc_call*),
                const bmc_call& call);

}  // namespace bmc
