#include "runtime/learn/folds.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/random.hpp"

namespace bmc::learn {

std::vector<std::vector<double>> deal_folds(std::span<const double> weights, std::size_t folds,
                                            std::uint64_t seed) {
  constexpr double kMostDealtSingly = 1e4;  // beyond this the binomial distribution is as good as normal
  RandomStream random(seed);
  std::vector<std::vector<double>> dealt(folds, std::vector<double>(weights.size()));
  for (std::size_t row = 0; row < weights.size(); ++row) {
    double left = weights[row];
    for (std::size_t fold = 0; weights[row] > kMostDealtSingly && fold < folds; ++fold) {
      const double chance = 1 / static_cast<double>(folds - fold);
      const double count =
          std::round((left * chance) + (random.normal() * std::sqrt(left * chance * (1 - chance))));
      left -= dealt[fold][row] = fold + 1 == folds ? left : std::clamp(count, 0.0, left);
    }
    while (left > 0) {
      dealt[static_cast<std::size_t>(random.uniform() * static_cast<double>(folds))][row] +=
          std::min(left, 1.0);
      left -= 1;
    }
  }
  return dealt;
}

}  // namespace bmc::learn
