#include "compiler/search/draft.hpp"

#include <algorithm>

#include "runtime/model/builder.hpp"

namespace bmc::search {

Draft::Draft(const Network& visible)
    : base(&visible),
      input_count(visible.inputs().size()),
      biases(visible.unit_count()),
      means(biases.size(), 0.5) {}

std::vector<UnitId> Draft::neighbours(UnitId unit) const {
  std::vector<UnitId> found;
  for (const auto& [pair, weight] : edges) {
    if (pair.first == unit || pair.second == unit) found.push_back(pair.first + pair.second - unit);
  }
  return found;
}

void Draft::add_to_edge(Pair pair, double weight) {
  edges[pair] += weight;
  biases[pair.first] -= weight * means[pair.second];
  biases[pair.second] -= weight * means[pair.first];
}

void Draft::remove_edge(Pair pair) {
  add_to_edge(pair, -edges.at(pair));
  edges.erase(pair);
}

UnitId Draft::add_hidden() {
  biases.push_back(0);
  means.push_back(0.5);
  return unit_count() - 1;
}

void Draft::drop_idle_hidden() {
  for (UnitId unit = unit_count(); unit-- > base->unit_count();) {
    const std::vector<UnitId> around = neighbours(unit);
    if (std::ranges::count_if(around, [&](UnitId other) { return is_free(other); }) > 0 && around.size() > 1)
      continue;
    for (const UnitId other : around) remove_edge(pair_of(unit, other));
    biases.erase(biases.begin() + unit);
    means.erase(means.begin() + unit);
    const auto renumbered = [&](UnitId other) { return other > unit ? other - 1 : other; };
    std::map<Pair, double> kept;
    for (const auto& [pair, weight] : edges)
      kept.emplace_hint(kept.end(), Pair(renumbered(pair.first), renumbered(pair.second)), weight);
    edges = std::move(kept);
    std::erase(order, unit);
    std::ranges::transform(order, order.begin(), renumbered);
    unit = unit_count();  // another may have become idle
  }
}

Network Draft::network() const {
  Network network = *base;
  std::string name = "h";
  const auto clashes = [&](const Declaration& column) {
    return column.name == name || column.name.starts_with(name + '[');
  };
  while (std::ranges::any_of(network.declarations, clashes)) name += '_';
  if (hidden_count() > 0) network.declare(name, {static_cast<std::uint32_t>(hidden_count())}, Role::Hidden);
  NetworkBuilder builder(std::move(network), edges.size());
  for (const auto& [pair, weight] : edges)
    builder.add_edge(pair.first, pair.second, NetworkBuilder::trainable(weight));
  for (UnitId unit = input_count; unit < unit_count(); ++unit) {
    const bool fixed = !is_hidden(unit) && !base->biases[unit].absent();
    builder.set_bias(unit, fixed ? base->biases[unit] : NetworkBuilder::trainable(biases[unit]));
  }
  return std::move(builder).build();
}

void Draft::take_values(const Network& trained) {
  for (const Edge& edge : trained.edges) edges[{edge.a, edge.b}] = edge.weight.value(trained.values.data());
  for (UnitId unit = 0; unit < unit_count(); ++unit)
    biases[unit] = trained.biases[unit].value(trained.values.data());
}

}  // namespace bmc::search
