#include "runtime/learn/persistent/dense_model.hpp"

#include <algorithm>

#include "runtime/learn/persistent/dense_lanes.hpp"

namespace bmc::learn {

void DenseNumbers::fill(float number) {
  for (Grid& grid : units) std::ranges::fill(grid.cells(), number);
  for (Grid& grid : pairs) std::ranges::fill(grid.cells(), number);
}

void DenseNumbers::blend_in(const DenseNumbers& other, float share) {
  for (std::size_t layer = 0; layer < units.size(); ++layer) blend(other.units[layer], share, units[layer]);
  for (std::size_t block = 0; block < pairs.size(); ++block) blend(other.pairs[block], share, pairs[block]);
}

std::optional<std::string> obstacle_to_dense_form(const Network& network) {
  if (!network.is_ising()) return "has more than two-state units, edges and biases";
  if (network.has(Role::RealInput)) return "has real inputs";
  if (network.objective == Objective::Conditional && !network.inputs().empty())
    return "is conditional on inputs";
  if (!network.tied_names.empty()) return "has tied parameters";
  if (network.edges.empty()) return "has no edge";
  const DenseModel model(network, std::vector<Column>(network.unit_count()));
  std::size_t entries = 0;
  for (const Block block : kBlocks)
    entries += model.has(block) ? model.size(block.from) * model.size(block.to) : 0;
  if (entries > (16 * network.edges.size()) + (256 * 256)) return "is large and sparse";
  return std::nullopt;
}

DenseModel::DenseModel(const Network& network, const std::vector<Column>& columns) : network_(network) {
  const double off = network.off_value();
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const std::uint32_t layer = network.roles[unit] == Role::Hidden ? kHidden : kVisible;
    const bool mostly_on = columns[unit].mean > (1 + off) / 2;
    places_.push_back({layer, static_cast<std::uint32_t>(sizes_[layer]++), mostly_on ? 1 : off,
                       mostly_on ? off - 1 : 1 - off});
  }
  for (const Edge& edge : network.edges) joined_[places_[edge.a].layer + places_[edge.b].layer] = true;
}

DenseNumbers DenseModel::filled_with(float number) const {
  DenseNumbers numbers{{Grid(1, size(kVisible), number), Grid(1, size(kHidden), number)}};
  for (const Block block : kBlocks) {
    if (has(block)) numbers.pairs[block.from + block.to] = Grid(size(block.from), size(block.to), number);
  }
  return numbers;
}

float DenseModel::at(const DenseNumbers& numbers, UnitId unit) const {
  return numbers.units[place(unit).layer][0][place(unit).index];
}

float DenseModel::at(const DenseNumbers& numbers, const Edge& edge) const {
  const auto [a, b] = std::ranges::minmax(place(edge.a), place(edge.b), {}, &Place::layer);
  const Grid& grid = numbers.pairs[a.layer + b.layer];
  return a.layer == b.layer ? (grid[a.index][b.index] + grid[b.index][a.index]) / 2 : grid[a.index][b.index];
}

void DenseModel::set(DenseNumbers& numbers, UnitId unit, float number) const {
  numbers.units[place(unit).layer][0][place(unit).index] = number;
}

void DenseModel::set(DenseNumbers& numbers, const Edge& edge, float number) const {
  const auto [a, b] = std::ranges::minmax(place(edge.a), place(edge.b), {}, &Place::layer);
  Grid& grid = numbers.pairs[a.layer + b.layer];
  grid[a.index][b.index] = number;
  if (a.layer == b.layer) grid[b.index][a.index] = number;
}

std::vector<double> DenseModel::resting_fields(std::span<const double> params) const {
  std::vector<double> fields(places_.size());
  for (const auto& [a, b, weight] : network_.edges) {
    fields[a] += weight.value(params.data()) * place(b).inactive;
    fields[b] += weight.value(params.data()) * place(a).inactive;
  }
  return fields;
}

DenseNumbers DenseModel::weights_of(std::span<const double> params) const {
  const double beta = 1 / network_.temperature;
  DenseNumbers weights = filled_with(0);
  for (Grid& biases : weights.units) std::ranges::fill(biases.cells(), -100);  // the padding is never active
  for (const Edge& edge : network_.edges)
    set(weights, edge, beta * edge.weight.value(params.data()) * place(edge.a).rise * place(edge.b).rise);
  const std::vector<double> fields = resting_fields(params);
  for (UnitId unit = 0; unit < places_.size(); ++unit)
    set(weights, unit, beta * place(unit).rise * (network_.biases[unit].value(params.data()) + fields[unit]));
  return weights;
}

std::vector<double> DenseModel::params_of(const DenseNumbers& weights) const {
  std::vector<double> params(network_.values.size());
  const auto take = [&](const Weight& weight, double value) {
    if (!weight.fixed()) params[weight.parameter] = value / weight.coefficient;
  };
  for (const Edge& edge : network_.edges)
    take(edge.weight, network_.temperature * at(weights, edge) / (place(edge.a).rise * place(edge.b).rise));
  const std::vector<double> fields = resting_fields(params);
  for (UnitId unit = 0; unit < places_.size(); ++unit)
    take(network_.biases[unit], (network_.temperature * at(weights, unit) / place(unit).rise) - fields[unit]);
  return params;
}

}  // namespace bmc::learn
