#include "runtime/solve/optimise/temperatures.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/random.hpp"

namespace bmc::optimise {

Temperatures freezing_range(const Ising& ising) {
  constexpr std::size_t kLeastCosts = 256;
  constexpr int kPasses = 3;
  RandomStream random(0);
  std::vector<double> costs;
  for (std::size_t tried = 0; tried < kLeastCosts; tried += std::max<std::size_t>(ising.size(), 1)) {
    Spins state(ising.size());
    for (std::int8_t& spin : state) spin = random.uniform() < 0.5 ? -1 : 1;
    for (int pass = 1; pass <= kPasses; ++pass) {
      for (std::size_t spin = 0; spin < state.size(); ++spin) {
        const double field = ising.local_field(state, spin);
        state[spin] = field > 0 ? 1 : -1;
        if (pass == kPasses && std::abs(field) > 1e-12 * ising.magnitude_at(spin))
          costs.push_back(2 * std::abs(field));
      }
    }
  }
  if (costs.empty()) return {};
  const auto quantile = [&](double share) {
    const auto place = costs.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(costs.size()));
    std::ranges::nth_element(costs, place);
    return *place;
  };
  // Glasses, from sparse to dense, order near the first and are all but frozen at the second.
  return {quantile(0.75) / 3.7, quantile(0.1) / 5.5};
}

}  // namespace bmc::optimise
