// The joint distribution of two units, and what it loses without their edge while each keeps its own.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <span>

namespace bmc::search {

using Cells = Eigen::ArrayXXd;  // by the states of the first unit, and of the second

// From the means of the units' slots, and of their products with the second's fastest.
inline Cells cells_of(std::span<const double> down, std::span<const double> across, const double* both,
                      double floor) {
  Cells cells(down.size() + 1, across.size() + 1);
  cells(0, 0) = 1;
  for (Eigen::Index b = 1; b < cells.cols(); ++b) cells(0, 0) -= cells(0, b) = across[b - 1];
  for (Eigen::Index a = 1; a < cells.rows(); ++a) {
    cells(a, 0) = down[a - 1];
    for (Eigen::Index b = 1; b < cells.cols(); ++b) {
      cells(a, 0) -= cells(a, b) = *both++;
      cells(0, b) -= cells(a, b);
    }
    cells(0, 0) -= cells(a, 0);
  }
  cells = cells.max(0) + floor;
  return cells;
}

// Kullback and Leibler's, for tables that need not add up to exactly 1.
inline double divergence(const auto& seen, const auto& expected) {
  return ((seen * (seen / expected).log()) - seen + expected).sum();
}

// The table of two 0/1 units that has the same margins and the given log odds ratio.
inline Cells with_log_odds_ratio(const Cells& cells, double log_ratio) {
  const double total = cells.sum();
  const double a = cells.row(1).sum() / total;
  const double b = cells.col(1).sum() / total;
  const double ratio = std::exp(std::clamp(log_ratio, -30.0, 30.0));
  const double half = (1 + ((ratio - 1) * (a + b))) / 2;
  const double root = std::sqrt(std::max(0.0, (half * half) - (ratio * (ratio - 1) * a * b)));
  const double both = half > 0 ? ratio * a * b / (half + root) : (half - root) / (ratio - 1);
  return total * cells_of({&a, 1}, {&b, 1}, &both, cells.minCoeff() / 1000);
}

// The divergence of a table from the one that has its margins, and `weights` less in its log odds ratios.
inline double divergence_without(const Cells& cells, std::span<const double> weights) {
  constexpr int kScalings = 30;
  if (weights.size() == 1) {
    const double log_ratio = std::log(cells(0, 0) * cells(1, 1) / (cells(0, 1) * cells(1, 0)));
    return divergence(cells, with_log_odds_ratio(cells, log_ratio - weights[0]));
  }
  Cells other = cells;
  const auto table = Cells::Map(weights.data(), cells.cols() - 1, cells.rows() - 1).transpose();
  other.bottomRightCorner(table.rows(), table.cols()) *= (-table).min(30).max(-30).exp();
  for (int round = 0; round < kScalings; ++round) {
    other.colwise() *= (cells.rowwise().sum() / other.rowwise().sum()).eval();
    other.rowwise() *= (cells.colwise().sum() / other.colwise().sum()).eval();
  }
  return divergence(cells, other);
}

}  // namespace bmc::search
