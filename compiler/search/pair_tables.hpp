// The joint distribution of two units, and what it loses without their edge while each keeps its own.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>

namespace bmc::search {

// Of two 0/1 units, in closed form.
struct PairTable {
  double a;
  double b;
  double both;
  double floor;  // of a cell

  [[nodiscard]] std::array<double, 4> cells() const {
    std::array all{both, a - both, b - both, 1 - a - b + both};
    for (double& cell : all) cell = std::max(cell, floor);
    return all;
  }

  [[nodiscard]] double log_odds_ratio() const {
    const auto p = cells();
    return std::log(p[0] * p[3] / (p[1] * p[2]));
  }

  [[nodiscard]] double information() const {
    const auto p = cells();
    return 1 / ((1 / p[0]) + (1 / p[1]) + (1 / p[2]) + (1 / p[3]));
  }

  [[nodiscard]] double divergence_from(double other_both) const {
    const auto p = cells();
    const auto q = PairTable{a, b, other_both, floor / 1000}.cells();
    double sum = 0;
    for (std::size_t cell = 0; cell < 4; ++cell)
      sum += (p[cell] * std::log(p[cell] / q[cell])) - p[cell] + q[cell];
    return sum;
  }

  // The root of both * neither = ratio * only_a * only_b that is a probability.
  [[nodiscard]] double both_at(double log_ratio) const {
    const double ratio = std::exp(std::clamp(log_ratio, -30.0, 30.0));
    const double half = (1 + ((ratio - 1) * (a + b))) / 2;
    const double root = std::sqrt(std::max(0.0, (half * half) - (ratio * (ratio - 1) * a * b)));
    return half > 0 ? ratio * a * b / (half + root) : (half - root) / (ratio - 1);
  }
};

// Of any two units: the divergence of a table from the one that has its margins, and `weights` less in its
// log odds ratios. With no weights, that is the mutual information. The first states have none.
inline double divergence_without(const Eigen::ArrayXXd& cells, const Eigen::ArrayXXd& weights = {}) {
  constexpr int kScalings = 30;
  Eigen::ArrayXXd other = cells;
  if (weights.size() == 0) other.setOnes();
  other.bottomRightCorner(weights.rows(), weights.cols()) *= (-weights).min(30).max(-30).exp();
  for (int round = 0; round < (weights.size() == 0 ? 1 : kScalings); ++round) {
    other.colwise() *= (cells.rowwise().sum() / other.rowwise().sum()).eval();
    other.rowwise() *= (cells.colwise().sum() / other.colwise().sum()).eval();
  }
  return (cells * (cells / other).log()).sum();
}

}  // namespace bmc::search
