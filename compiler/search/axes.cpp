#include "compiler/search/axes.hpp"

#include <cmath>
#include <ranges>
#include <utility>

#include "compiler/search/pair_tables.hpp"

namespace bmc::search {

Axes::Axes(const Problem& problem, const Draft& draft, const Layout& layout,
           const std::vector<double>& moments)
    : problem_(problem), draft_(draft), layout_(layout), value_count_(layout.size) {
  for (UnitId unit = 0; unit < draft.unit_count(); ++unit) {
    if (layout.biases[unit] != kNone) add_biases(unit);
  }
  for (const auto& [pair, start] : layout.edges)
    draft.is_real(pair.first) ? add_real_edge(pair, start) : add_edge(pair, start, &moments[start]);
}

// Half an observation keeps the steps of empty cells finite.
std::uint32_t Axes::add_axis(double curvature) {
  scales_.push_back(1 / std::sqrt(curvature + (0.5 / problem_.observations)));
  return places_.emplace_back(value_count_++);
}

void Axes::shift(std::size_t from, std::size_t to, double factor) {
  shifts_.push_back({static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to), factor});
}

// The first state has no bias, so the others take the opposite.
void Axes::shift_bias(std::size_t from, UnitId unit, std::size_t state, double factor) {
  const std::size_t start = layout_.biases[unit];
  if (start == kNone) return;
  if (state > 0) return shift(from, start + state - 1, factor);
  for (std::size_t slot = 0; slot < draft_.slots(unit); ++slot) shift(from, start + slot, -factor);
}

void Axes::add_biases(UnitId unit) {
  const std::vector<double> chances = draft_.chances(unit);
  if (chances.size() == 2) return shift_bias(add_axis(chances[0] * chances[1]), unit, 1, 1);
  for (std::size_t state = 0; state < chances.size(); ++state)
    shift_bias(add_axis(chances[state]), unit, state, 1);
}

void Axes::add_real_edge(Pair pair, std::size_t start) {
  const learn::Column& input = problem_.columns[pair.first];
  for (std::size_t slot = 0; const double chance : draft_.means[pair.second]) {
    const std::uint32_t axis = add_axis(chance * (1 - chance));
    shift(axis, start + slot, 1 / input.deviation);
    shift_bias(axis, pair.second, ++slot, -input.mean / input.deviation);
  }
}

// An axis moves the odds of one state of the `inner` end, within one state of the `outer`, and leaves the
// margins of both. Each state is set against the ones after it, which makes the axes uncorrelated.
void Axes::add_edge(Pair pair, std::size_t start, const double* moments) {
  const bool swapped = draft_.is_free(pair.first) && draft_.slots(pair.second) > draft_.slots(pair.first);
  const auto [outer, inner] = swapped ? Pair(pair.second, pair.first) : pair;
  Cells cells =
      cells_of(draft_.means[pair.first], draft_.means[pair.second], moments, 0.5 / problem_.observations);
  if (swapped) cells.transposeInPlace();
  if (cells.size() == 4) {
    const double information = 1 / cells.inverse().sum();
    const std::uint32_t axis = add_axis(information);
    shift(axis, start, 1);
    shift_bias(axis, outer, 1, -information * ((1 / cells(1, 0)) + (1 / cells(0, 0))));
    shift_bias(axis, inner, 1, -information * ((1 / cells(0, 1)) + (1 / cells(0, 0))));
    return;
  }

  const auto rows = static_cast<std::size_t>(cells.rows());
  const auto columns = static_cast<std::size_t>(cells.cols());
  const std::size_t table =
      std::exchange(value_count_, value_count_ + cells.size());  // the change of each cell
  for (Eigen::Index column = 0; column + 1 < cells.cols(); ++column) {
    const Eigen::ArrayXd shares = cells.col(column) / cells.rightCols(cells.cols() - column).rowwise().sum();
    const Eigen::ArrayXd information = cells.col(column) * (1 - shares);
    const std::uint32_t mean = value_count_++;
    const std::uint32_t first = value_count_;
    const double all = information.sum();
    for (const double own : information) shift(add_axis(own), mean, own / all);
    for (Eigen::Index row = 0; row < cells.rows(); ++row) {
      shift(mean, first + row, -1);
      for (Eigen::Index later = column; later < cells.cols(); ++later)
        shift(first + row, table + (row * columns) + later, (later == column ? 1 : 0) - shares[row]);
    }
  }
  // From the cells to weights and biases, which are all relative to the first states.
  for (std::size_t row = 1; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      shift(table + column, table + (row * columns) + column, -1);
    shift_bias(table + (row * columns), outer, row, 1);
    for (std::size_t column = 1; column < columns; ++column) {
      const std::size_t weight = start + draft_.place(outer, row - 1, inner, column - 1);
      shift(table + (row * columns) + column, weight, 1);
      shift(table + (row * columns), weight, -1);
    }
  }
  for (std::size_t column = 0; column < columns; ++column) shift_bias(table + column, inner, column, 1);
}

std::vector<double> Axes::change_for(std::span<const double> step) const {
  std::vector<double> values(value_count_);
  for (std::size_t axis = 0; axis < size(); ++axis) values[places_[axis]] = scales_[axis] * step[axis];
  for (const Shift& shift : shifts_) values[shift.to] += shift.factor * values[shift.from];
  values.resize(layout_.size);
  return values;
}

std::vector<double> Axes::slope_of(const std::vector<double>& gradient) const {
  std::vector<double> values = gradient;
  values.resize(value_count_);
  for (const Shift& shift : std::views::reverse(shifts_))
    values[shift.from] += shift.factor * values[shift.to];
  std::vector<double> slope(size());
  for (std::size_t axis = 0; axis < size(); ++axis) slope[axis] = scales_[axis] * values[places_[axis]];
  return slope;
}

double Axes::reach_of(std::span<const double> step) const {
  double reach = 0;
  for (std::size_t axis = 0; axis < size(); ++axis)
    reach = std::max(reach, scales_[axis] * std::abs(step[axis]));
  return reach;
}

}  // namespace bmc::search
