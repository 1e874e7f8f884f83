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
  const Network& network = evaluator.network();
  const auto has_hidden_unit = [&](const Product& product) {
    return std::ranges::any_of(product, [&](Literal one) { return network.roles[one.unit] == Role::Hidden; });
  };
  // Only the engine can tell which ways leave a hidden unit no state.
  if (!engine.is_exact(Clamping::Visible) || most < 2 ||
      std::ranges::any_of(network.forbidden, has_hidden_unit))
    return;
  const std::vector<UnitId> units = network.visible_units();
  std::vector<double> state(network.unit_count());
  DatasetBuilder builder(network);
  RowSet left;
  for (std::size_t index = 0; index < rows.rows.size(); ++index) {
    std::vector<double> cells = data.cells(rows.rows[index]);
    std::vector<std::size_t> missing;
    double ways = 1;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      state[units[column]] = cells[column];
      if (std::isnan(cells[column])) ways *= network.state_counts[units[missing.emplace_back(column)]];
    }
    if (missing.empty() || ways > most || first_record_.back() > kMostInAll) ways = 0;
    std::size_t allowed = 0;
    for (std::uint32_t way = 0; way < ways; ++way) {
      for (std::uint32_t digits = way; const std::size_t column : missing) {
        const std::uint32_t states = network.state_counts[units[column]];
        state[units[column]] = cells[column] = std::exchange(digits, digits / states) % states;
      }
      if (network.violated(state.data()) != nullptr) continue;
      builder.add_row(cells);
      ++allowed;
    }
    if (allowed == 0) {
      left.rows.push_back(rows.rows[index]);
      left.weights.push_back(rows.weights[index]);
    } else {
      weights_.push_back(rows.weights[index]);
      first_record_.push_back(first_record_.back() + allowed);
    }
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
