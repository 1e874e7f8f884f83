#include "runtime/learn/persistent/activity.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

namespace bmc::learn {
namespace {

constexpr double kNothing = 1e-100;

}  // namespace

void Activity::add(std::size_t count, double rising, double falling) {
  Level& level = levels_[count];
  level = {level.chains + 1, level.rising + rising, level.falling + falling};
}

void Activity::add(const Activity& other, double factor) {
  for (std::size_t count = 0; count < levels_.size(); ++count) {
    levels_[count].chains += factor * other.levels_[count].chains;
    levels_[count].rising += factor * other.levels_[count].rising;
    levels_[count].falling += factor * other.levels_[count].falling;
  }
}

void Activity::fade(double kept) {
  for (Level& level : levels_) {
    if (level.chains > kNothing) level = {kept * level.chains, kept * level.rising, kept * level.falling};
  }
}

void Activity::apply(Tilt tilt) {
  for (std::size_t count = 0; count + 1 < levels_.size(); ++count) {
    const double root =
        std::exp((tilt.field + (tilt.coupling * (static_cast<double>(count) + 0.5 - centre_))) / 2);
    levels_[count].rising *= root;
    levels_[count + 1].falling /= root;
  }
}

// Outwards from the fullest level, for as long as chains have been at each.
std::vector<double> Activity::log_weights() const {
  const auto log_ratio = [&](std::size_t count) {
    const Level& low = levels_[count];
    const Level& high = levels_[count + 1];
    return std::log(std::max(low.rising / low.chains, kNothing) / std::max(high.falling / high.chains, 1e-9));
  };
  std::vector<double> logs(levels_.size(), -HUGE_VAL);
  const std::size_t start = std::ranges::max_element(levels_, {}, &Level::chains) - levels_.begin();
  logs[start] = 0;
  for (std::size_t count = start + 1; count < logs.size() && levels_[count].chains > 0; ++count)
    logs[count] = logs[count - 1] + log_ratio(count - 1);
  for (std::size_t count = start; count > 0 && levels_[count - 1].chains > 0; --count)
    logs[count - 1] = logs[count] - log_ratio(count - 1);
  return logs;
}

double Activity::normalise(std::vector<double>& log_weights, Tilt tilt) const {
  for (double excess = -centre_; double& weight : log_weights) {
    weight += excess * (tilt.field + (tilt.coupling * excess / 2));
    ++excess;
  }
  const double largest = std::ranges::max(log_weights);
  double sum = 0;
  for (double& weight : log_weights) sum += weight = weight - largest < -40 ? 0 : std::exp(weight - largest);
  for (double& weight : log_weights) weight /= sum;
  return largest + std::log(sum);
}

std::vector<double> Activity::chances(Tilt tilt) const {
  std::vector<double> weights = log_weights();
  normalise(weights, tilt);
  return weights;
}

double Activity::mean_square(Tilt tilt) const {
  double sum = 0;
  for (double excess = -centre_; const double chance : chances(tilt)) sum += chance * std::pow(excess++, 2);
  return sum;
}

// Newton's method on the loss, with a slight penalty on the tilt in case no finite one would do.
Tilt Activity::tilt_to(double mean_square) const {
  constexpr double kPenalty = 1e-2;
  const std::vector<double> logs = log_weights();
  std::vector<double> chances;
  const auto loss_at = [&](Tilt tilt) {
    chances = logs;
    return normalise(chances, tilt) - (tilt.coupling * mean_square / 2) +
           (kPenalty * (std::pow(tilt.field, 2) + std::pow(tilt.coupling, 2)) / 2);
  };
  Tilt tilt;
  double loss = loss_at(tilt);
  for (int round = 0; round < 100; ++round) {
    std::array<double, 5> powers{};
    for (double excess = -centre_; double term : chances) {
      for (double& power : powers) power += std::exchange(term, term * excess);
      ++excess;
    }
    const double by_field = powers[1] + (kPenalty * tilt.field);
    const double by_coupling = ((powers[2] - mean_square) / 2) + (kPenalty * tilt.coupling);
    const double first = powers[2] - (powers[1] * powers[1]) + kPenalty;
    const double mixed = (powers[3] - (powers[1] * powers[2])) / 2;
    const double second = ((powers[4] - (powers[2] * powers[2])) / 4) + kPenalty;
    const double determinant = (first * second) - (mixed * mixed);
    const Tilt step{((mixed * by_coupling) - (second * by_field)) / determinant,
                    ((mixed * by_field) - (first * by_coupling)) / determinant};
    if (-((step.field * by_field) + (step.coupling * by_coupling)) < 1e-12) break;
    for (double length = 1;; length /= 2) {
      if (length < 1e-12) return tilt;
      const Tilt next{tilt.field + (length * step.field), tilt.coupling + (length * step.coupling)};
      if (const double lower = loss_at(next); lower < loss) {
        std::tie(tilt, loss) = std::pair(next, lower);
        break;
      }
    }
  }
  return tilt;
}

}  // namespace bmc::learn
