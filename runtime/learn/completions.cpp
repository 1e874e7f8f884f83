#include "runtime/learn/completions.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/support/compensated.hpp"

namespace bmc {
namespace {

constexpr double kMostForRow = 4096;
constexpr std::size_t kMostInAll = 20'000'000;
constexpr double kPasses = 3;  // for the values, for the gradient, and to unpack the rows for both

}  // namespace

Completions::Completions(const RowEvaluator& evaluator, const Dataset& data, RowSet& rows)
    : evaluator_(evaluator), filled_{data.format, data.holders} {
  const Engine& engine = evaluator.engine();
  const double most =
      std::min(kMostForRow, engine.row_cost(Clamping::Any) / (kPasses * engine.row_cost(Clamping::Visible)));
  if (!engine.is_exact(Clamping::Visible) || most < 2) return;
  DatasetBuilder builder(evaluator.network());
  RowSet left;
  for (std::size_t index = 0; index < rows.rows.size(); ++index) {
    const std::vector<double> cells = data.cells(rows.rows[index]);
    const auto missing =
        static_cast<int>(std::ranges::count_if(cells, [](double cell) { return std::isnan(cell); }));
    if (missing == 0 || std::ldexp(1.0, missing) > most || first_record_.back() > kMostInAll) {
      left.rows.push_back(rows.rows[index]);
      left.weights.push_back(rows.weights[index]);
      continue;
    }
    for (unsigned choice = 0; choice < 1U << missing; ++choice) {
      std::vector<double> filled = cells;
      unsigned bits = choice;
      for (double& cell : filled) cell = std::isnan(cell) ? std::exchange(bits, bits / 2) % 2 : cell;
      builder.add_row(filled);
    }
    weights_.push_back(rows.weights[index]);
    first_record_.push_back(first_record_.back() + (1U << missing));
  }
  filled_ = std::move(builder).finish();
  filled_.holders = data.holders;
  rows = std::move(left);
}

Sum Completions::sum(const double* params, bool with_gradient) const {
  RowSet all = all_rows(filled_);
  std::vector<double> log_z(filled_.size());
  evaluator_.sum(filled_, all, params, false, log_z);

  Compensated total;
  for (std::size_t row = 0; row < weights_.size(); ++row) {
    const auto ways = std::span(filled_.row_of_record)
                          .subspan(first_record_[row], first_record_[row + 1] - first_record_[row]);
    const double largest = log_z[std::ranges::max(ways, {}, [&](std::uint32_t way) { return log_z[way]; })];
    double mass = 0;
    for (const std::uint32_t way : ways) mass += std::exp(log_z[way] - largest);
    for (const std::uint32_t way : ways)
      all.weights[way] += weights_[row] * std::exp(log_z[way] - largest) / mass;
    total += weights_[row] * (largest + std::log(mass));
  }
  return {sum_over(*filled_.holders, total.value()),
          with_gradient ? evaluator_.sum(filled_, all, params, true).gradient : std::vector<double>{}};
}

}  // namespace bmc
