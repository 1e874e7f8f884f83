#include "runtime/solve/sample/mean_field.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::gibbs {
namespace {

constexpr int kMostSweeps = 24;
constexpr float kSettled = 0.01F;  // the largest change in a sweep
constexpr float kSamePeak = 0.2F;  // the largest difference in a mean

}  // namespace

std::vector<Peak> climb(const System& system, std::span<const Means> starts, double beta) {
  std::vector<Peak> peaks;
  std::vector<float> lanes(system.size() * kChainsInWord);
  for (std::size_t first = 0; first < starts.size(); first += kChainsInWord) {
    const std::size_t count = std::min(kChainsInWord, starts.size() - first);
    for (std::size_t spin = 0; spin < system.size(); ++spin) {
      for (std::size_t lane = 0; lane < kChainsInWord; ++lane)
        lanes[(spin * kChainsInWord) + lane] = starts[first + std::min(lane, count - 1)][spin];
    }
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      if (system.mean_field_sweep(beta, lanes.data()) < kSettled) break;
    }
    Means means(system.size());
    for (std::size_t lane = 0; lane < count; ++lane) {
      for (std::size_t spin = 0; spin < system.size(); ++spin)
        means[spin] = lanes[(spin * kChainsInWord) + lane];
      auto peak = std::ranges::find_if(peaks, [&](const Peak& known) {
        return std::ranges::equal(known.means, means,
                                  [](float a, float b) { return std::abs(a - b) < kSamePeak; });
      });
      if (peak == peaks.end()) peak = peaks.insert(peak, {means, system.mean_field_bound(means, beta)});
      peak->starts.push_back(first + lane);
    }
  }
  std::ranges::stable_sort(peaks, std::greater{}, &Peak::bound);
  return peaks;
}

bool alike(const Means& a, const Means& b) {
  double sum = 0;
  for (std::size_t spin = 0; spin < a.size(); ++spin) {
    const double variance = (2.1 - (a[spin] * a[spin]) - (b[spin] * b[spin])) / (2 * kChainsInWord);
    const double surprise = (a[spin] - b[spin]) * (a[spin] - b[spin]) / variance;
    if (surprise > 36) return false;
    sum += surprise;
  }
  return sum <= 1.5 * static_cast<double>(a.size());
}

Means mirrored(Means means) {
  for (float& mean : means) mean = -mean;
  return means;
}

}  // namespace bmc::gibbs
