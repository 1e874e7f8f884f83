#include "runtime/learn/columns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/support/error.hpp"

namespace bmc::learn {

namespace {

struct Tally {
  double weight = 0, sum = 0, least = INFINITY, most = -INFINITY;

  void add(const Tally& other) {
    *this = {weight + other.weight, sum + other.sum, std::min(least, other.least),
             std::max(most, other.most)};
  }
};

double median(std::vector<double>& values) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

// From medians over some thousands of rows. Values at the centre are left out, since a column may be mostly
// 0.
std::optional<Column::Bulk> bulk_of(const Loss& loss, std::size_t column, double deviation) {
  const std::vector<std::uint32_t>& rows = loss.rows().rows;
  std::vector<double> values;
  for (std::size_t index = 0; index < rows.size(); index += 1 + (loss.distinct_rows() / 4096)) {
    values.push_back(loss.data().format.real(loss.data().row(rows[index]), column));
  }
  values = gathered(*loss.data().holders, values);
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  std::erase(values, 0.0);
  if (values.empty() || deviation < 10 * median(values)) return std::nullopt;
  return Column::Bulk{centre, median(values)};
}

}  // namespace

std::vector<Column> describe_columns(const Loss& loss) {
  const Network& network = loss.network();
  const Dataset& data = loss.data();
  const RowSet& rows = loss.rows();
  const std::vector<UnitId> units = network.visible_units();
  std::vector<double> cells(units.size());
  const auto for_cells = [&](const auto& visit) {
    for (std::size_t index = 0; index < rows.rows.size(); ++index) {
      data.format.unpack_inputs(data.row(rows.rows[index]), cells.data());
      data.format.unpack_outputs(data.row(rows.rows[index]), cells.data() + data.format.input_count());
      for (std::size_t column = 0; column < cells.size(); ++column) {
        if (!std::isnan(cells[column])) visit(column, cells[column], rows.weights[index]);
      }
    }
  };

  // Two passes, and squares relative to the range, so that no scale or offset of an input loses digits.
  std::vector<Tally> tallies(units.size());
  for_cells([&](std::size_t column, double value, double weight) {
    tallies[column].add({weight, weight * value, value, value});
  });
  const std::vector<Tally> parts =
      gathered(*data.holders, std::exchange(tallies, std::vector<Tally>(units.size())));
  for (std::size_t index = 0; index < parts.size(); ++index) tallies[index % units.size()].add(parts[index]);
  std::vector<double> squares(units.size());
  if (network.has(Role::RealInput)) {
    for_cells([&](std::size_t column, double value, double weight) {
      const Tally& tally = tallies[column];
      squares[column] +=
          weight * std::pow((value - (tally.sum / tally.weight)) / (tally.most - tally.least), 2);
    });
    data.holders->add_up(squares);
  }

  const std::vector<std::size_t> starts = network.state_starts();
  std::vector<double> state_weights;
  if (std::ranges::any_of(units, [&](UnitId unit) { return network.is_categorical(unit); })) {
    state_weights.resize(starts.back());
    for_cells([&](std::size_t column, double value, double weight) {
      if (data.format.is_categorical(column))
        state_weights[starts[units[column]] + Network::state_of(value)] += weight;
    });
    data.holders->add_up(state_weights);
  }

  const double off = network.off_value();
  std::vector<Column> columns(network.unit_count(), {(1 + off) / 2, (1 - off) / 2});
  for (std::size_t index = 0; index < units.size(); ++index) {
    const Tally& tally = tallies[index];
    Column& column = columns[units[index]];
    column.unseen = tally.weight == 0;
    if (loss.has_missing_cells()) column.known = std::min(1.0, tally.weight);
    column.constant = tally.least == tally.most;
    if (column.unseen) continue;
    column.mean = column.constant ? tally.least : tally.sum / tally.weight;
    if (network.is_categorical(units[index])) {
      for (std::size_t state = starts[units[index]]; state < starts[units[index] + 1]; ++state)
        column.shares.push_back(state_weights[state] / tally.weight);
    } else if (network.roles[units[index]] != Role::RealInput) {
      column.deviation = std::sqrt(std::max(0.0, (1 - column.mean) * (column.mean - off)));
    } else if (column.constant) {
      column.deviation = column.mean != 0 ? std::abs(column.mean) : 1;
    } else {
      column.deviation = (tally.most - tally.least) * std::sqrt(squares[index] / tally.weight);
      column.bulk = bulk_of(loss, index, column.deviation);
    }
    if (!std::isfinite(column.deviation))
      throw InputError(
          fmt::format("the values of '{}' span more than a double", network.unit_name(units[index])));
  }
  return columns;
}

double share_of(Literal literal, const Network& network, const std::vector<Column>& columns) {
  const Column& column = columns[literal.unit];
  if (network.is_categorical(literal.unit))
    return column.shares.empty() ? 1.0 / network.state_counts[literal.unit] : column.shares[literal.state];
  const double on = (column.mean - network.off_value()) / (1 - network.off_value());
  return literal.state == 1 ? on : 1 - on;
}

}  // namespace bmc::learn
