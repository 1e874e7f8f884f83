#include "runtime/solve/planar/removals.hpp"

#include <cmath>
#include <ranges>

#include "runtime/support/compensated.hpp"

namespace bmc::planar {
namespace {

// The states of three neighbours, up to flipping them all.
using Pattern = std::array<double, 3>;
constexpr std::array<Pattern, 4> kPatterns{{{1, 1, 1}, {-1, 1, 1}, {1, -1, 1}, {1, 1, -1}}};

double sign_across(const Pattern& pattern, std::size_t arm) {
  return pattern[(arm + 1) % 3] * pattern[(arm + 2) % 3];
}

void add_times(double factor, const Coupling& from, Coupling& to) {
  to = {to.value + (factor * from.value), to.slope + (factor * from.slope),
        to.curvature + (factor * from.curvature)};
}

Coupling field_in(const Pattern& pattern, const Removal& removal, const std::vector<Coupling>& couplings) {
  Coupling field;
  for (std::size_t arm = 0; arm < 3; ++arm) {
    if (removal.arms[arm] != kNone) add_times(pattern[arm], couplings[removal.arms[arm]], field);
  }
  return field;
}

// T log cosh(field / T).
Coupling summed_out(const Coupling& field, double temperature) {
  if (temperature == 0) return {std::abs(field.value)};
  const double size = std::abs(field.value) / temperature;
  const double mean = std::tanh(field.value / temperature);
  return {std::abs(field.value) + (temperature * std::log1p(std::expm1(-2 * size) / 2)), mean * field.slope,
          std::pow(field.slope / std::cosh(size), 2) + (mean * field.curvature)};
}

}  // namespace

Coupling remove_all(std::span<const Removal> removals, double temperature, std::vector<Coupling>& couplings) {
  std::array<Compensated, 3> total{};
  for (const Removal& removal : removals) {
    for (const Pattern& pattern : kPatterns) {
      const Coupling gain = summed_out(field_in(pattern, removal, couplings), temperature);
      for (std::size_t arm = 0; arm < 3; ++arm) {
        if (removal.across[arm] != kNone)
          add_times(sign_across(pattern, arm) / 4, gain, couplings[removal.across[arm]]);
      }
      total[0] += temperature > 0 ? ((gain.value / temperature) + M_LN2) / 4 : 0;
      total[1] += gain.slope / 4;
      total[2] += gain.curvature / 4;
    }
  }
  return {total[0].value(), total[1].value(), total[2].value()};
}

void recover_means(std::span<const Removal> removals, double temperature,
                   const std::vector<Coupling>& couplings, std::vector<double>& means) {
  for (const Removal& removal : std::views::reverse(removals)) {
    for (const Pattern& pattern : kPatterns) {
      double chance = 0.25;
      for (std::size_t arm = 0; arm < 3; ++arm) {
        if (removal.across[arm] != kNone)
          chance += sign_across(pattern, arm) * means[removal.across[arm]] / 4;
      }
      const double mean = std::tanh(field_in(pattern, removal, couplings).value / temperature);
      for (std::size_t arm = 0; arm < 3; ++arm) {
        if (removal.arms[arm] != kNone) means[removal.arms[arm]] += chance * pattern[arm] * mean;
      }
    }
  }
}

double field_on(const Removal& removal, const std::vector<Coupling>& couplings, const Signs& spins) {
  Pattern pattern{};
  for (std::size_t arm = 0; arm < 3 && removal.neighbours[arm] != kNone; ++arm)
    pattern[arm] = spins[removal.neighbours[arm]];
  return field_in(pattern, removal, couplings).value;
}

}  // namespace bmc::planar
