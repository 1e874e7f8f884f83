#include "compiler/search/draft.hpp"

#include <algorithm>

#include "runtime/learn/features.hpp"
#include "runtime/model/builder.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc::search {

Draft::Draft(const Network& visible) : base(&visible), input_count(visible.inputs().size()) {
  const std::vector<UnitId> starts = slot_starts(visible);
  for (UnitId unit = 0; unit < visible.unit_count(); ++unit)
    biases.emplace_back(starts[unit + 1] - starts[unit]);
  means = biases;
}

std::size_t Draft::extra_weights() const {
  std::size_t count = 0;
  for (const auto& [pair, own] : edges) count += own.size() - 1;
  return count;
}

std::vector<UnitId> Draft::neighbours(UnitId unit) const {
  std::vector<UnitId> found;
  for (const auto& [pair, weight] : edges) {
    if (pair.first == unit || pair.second == unit) found.push_back(pair.first + pair.second - unit);
  }
  return found;
}

void Draft::add_to_edge(Pair pair, const Numbers& amounts, double factor) {
  add_edge(pair);
  Numbers& own = edges[pair];
  for (std::size_t a = 0, at = 0; a < slots(pair.first); ++a) {
    for (std::size_t b = 0; b < slots(pair.second); ++b, ++at) {
      const double amount = factor * amounts[at];
      own[at] += amount;
      biases[pair.first][a] -= amount * means[pair.second][b];
      biases[pair.second][b] -= amount * means[pair.first][a];
    }
  }
}

void Draft::remove_edge(Pair pair) {
  add_to_edge(pair, edges.at(pair), -1);
  edges.erase(pair);
}

UnitId Draft::add_hidden() {
  biases.push_back({0});
  means.push_back({0.5});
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
    std::map<Pair, Numbers> kept;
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
  const auto literal = [&](UnitId unit, std::uint32_t slot) {
    return Literal{unit, slots(unit) > 1 ? slot + 1 : kNone};
  };
  for (const auto& [pair, own] : edges) {
    const std::size_t across = slots(pair.second);
    for (std::size_t at = 0; at < own.size(); ++at)
      builder.add_term({literal(pair.first, at / across), literal(pair.second, at % across)},
                       NetworkBuilder::trainable(own[at]));
  }
  for (UnitId unit = input_count; unit < unit_count(); ++unit) {
    const bool fixed = !is_hidden(unit) && !base->biases[unit].absent();
    for (std::size_t slot = 0; slot < slots(unit); ++slot)
      builder.add_term({literal(unit, slot)},
                       fixed ? base->biases[unit] : NetworkBuilder::trainable(biases[unit][slot]));
  }
  return std::move(builder).build();
}

void Draft::take_values(const Network& trained) {
  const auto slot = [](Literal literal) { return literal.bare() ? 0 : literal.state - 1; };
  const auto take = [&](const learn::Feature& feature) {
    const Literal a = feature.literals.front();
    const Literal b = feature.literals.back();
    (a == b ? biases[a.unit][slot(a)] : edges[{a.unit, b.unit}][(slot(a) * slots(b.unit)) + slot(b)]) =
        feature.weight.value(trained.values.data());
  };
  learn::for_joint_features(trained, take);
  learn::for_biases(trained, take);
}

}  // namespace bmc::search
