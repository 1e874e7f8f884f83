#include "compiler/search/rows.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/solve/reference/lane_passes.hpp"

namespace bmc::search {
namespace {

using Eigen::Index;

constexpr std::size_t kRowsAtOnce = 256;

// For each moment of the visible units.
void write_values(const Network& visible, const std::vector<double>& cells, double* values) {
  *values++ = 1;
  for (UnitId unit = 0; unit < cells.size(); ++unit) {
    if (!visible.is_categorical(unit)) *values++ = cells[unit];
    for (int state = 1; visible.is_categorical(unit) && state < visible.state_counts[unit]; ++state)
      *values++ = cells[unit] == state ? 1 : 0;
  }
}

// Rows that lack the same cells can share a plan.
void sort_by_missing_cells(const Dataset& data, RowSet& set) {
  std::vector<std::tuple<std::vector<std::uint16_t>, std::uint32_t, double>> keyed;
  for (std::size_t index = 0; index < set.rows.size(); ++index) {
    const std::vector<double> cells = data.cells(set.rows[index]);
    auto& lacked = std::get<0>(keyed.emplace_back(0, set.rows[index], set.weights[index]));
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (std::isnan(cells[column])) lacked.push_back(column);
    }
  }
  std::ranges::sort(keyed);
  for (std::size_t index = 0; index < keyed.size(); ++index)
    std::tie(std::ignore, set.rows[index], set.weights[index]) = keyed[index];
}

}  // namespace

std::vector<UnitId> moment_starts(const Network& network) {
  std::vector<UnitId> starts = slot_starts(network);
  for (UnitId& start : starts) ++start;
  return starts;
}

void add_products(const Products& values, std::span<const double> weights, Eigen::Ref<Products> products) {
  const Index first = values.cols() - products.rows();
  tbb::parallel_for(first, values.cols(), [&](Index moment) {
    auto sums = products.row(moment - first).head(moment + 1);
    for (Index row = 0; row < std::ssize(weights); ++row) {
      const double value = values(row, moment);
      if (value != 0) sums += weights[row] * value * values.row(row).head(moment + 1);
    }
  });
}

RowSet part_of(const RowSet& set, std::size_t index, std::size_t count) {
  const auto first = static_cast<std::ptrdiff_t>(set.rows.size() * index / count);
  const auto end = static_cast<std::ptrdiff_t>(set.rows.size() * (index + 1) / count);
  return {{set.rows.begin() + first, set.rows.begin() + end},
          {set.weights.begin() + first, set.weights.begin() + end},
          set.clamp_inputs,
          set.clamp_outputs};
}

Rows::Rows(const Network& visible, const Dataset& table, std::span<const double> weights) : data(table) {
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<double> of_patterns(data.format.input_count() > 0 ? data.row_of_pattern.size() : 0);
  for (std::uint32_t row = 0; row < data.size(); ++row) {
    if (weights[row] == 0) continue;
    RowSet& set = row < data.complete_rows ? complete : incomplete;
    set.rows.push_back(row);
    set.weights.push_back(weights[row] / total);
    if (!of_patterns.empty()) of_patterns[data.pattern_of_row[row]] += weights[row] / total;
  }
  patterns.clamp_outputs = false;
  for (std::size_t pattern = 0; pattern < of_patterns.size(); ++pattern) {
    if (of_patterns[pattern] == 0) continue;
    patterns.rows.push_back(data.row_of_pattern[pattern]);
    patterns.weights.push_back(of_patterns[pattern]);
  }
  sort_by_missing_cells(data, incomplete);

  const Index moments = moment_starts(visible).back();
  products.setZero(moments, moments);
  states.resize(std::ssize(complete.rows), std::ssize(visible.roles));
  Products values(kRowsAtOnce, moments);
  if (!visible.has(Role::RealInput)) sparse.weights = complete.weights;
  for (std::size_t first = 0; first < complete.rows.size(); first += kRowsAtOnce) {
    const std::size_t count = std::min(kRowsAtOnce, complete.rows.size() - first);
    for (Index row = 0; std::cmp_less(row, count); ++row) {
      const std::vector<double> cells = data.cells(complete.rows[first + row]);
      write_values(visible, cells, &values(row, 0));
      for (UnitId unit = 0; unit < cells.size(); ++unit)
        states(static_cast<Index>(first) + row, unit) =
            visible.state_counts[unit] > 0 ? Network::state_of(cells[unit]) : 0;
      if (sparse.size() == 0) continue;
      for (Index moment = 0; moment < moments; ++moment) {
        if (values(row, moment) != 0) sparse.ones.push_back(moment);
      }
      sparse.starts.push_back(sparse.ones.size());
    }
    add_products(values, std::span(complete.weights).subspan(first, count), products);
  }
}

}  // namespace bmc::search
