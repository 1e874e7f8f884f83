#include "compiler/search/draft.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "runtime/model/builder.hpp"
#include "runtime/solve/reference/lane_passes.hpp"

namespace bmc::search {
namespace {

bool has_fixed_bias(const Draft& draft, UnitId unit) {
  return !draft.is_hidden(unit) && !draft.base->biases[unit].absent();
}

// The other states of a hidden unit go, and the first of these becomes its first.
void keep_states(Draft& draft, UnitId hidden, const std::vector<std::size_t>& states) {
  const std::size_t slots = draft.slots(hidden);
  // Returns the first's number, which the others are now relative to.
  const auto append_kept = [&](const double* row, Numbers& kept) {
    const auto of = [&](std::size_t state) { return state == 0 ? 0 : row[state - 1]; };
    for (const std::size_t state : std::span(states).subspan(1)) kept.push_back(of(state) - of(states[0]));
    return of(states[0]);
  };
  for (auto& [pair, own] : draft.edges) {
    if (pair.second != hidden) continue;
    const Numbers before = std::exchange(own, {});
    for (std::size_t slot = 0; slot < draft.slots(pair.first); ++slot)
      draft.biases[pair.first][slot] += append_kept(&before[slot * slots], own);
  }
  const Numbers biases = std::exchange(draft.biases[hidden], {});
  append_kept(biases.data(), draft.biases[hidden]);
  const Numbers chances = draft.chances(hidden);
  draft.means[hidden].clear();
  for (const std::size_t state : std::span(states).subspan(1)) draft.means[hidden].push_back(chances[state]);
}

}  // namespace

Draft::Draft(const Network& visible) : base(&visible), input_count(visible.inputs().size()) {
  const std::vector<UnitId> starts = slot_starts(visible);
  for (UnitId unit = 0; unit < visible.unit_count(); ++unit)
    biases.emplace_back(starts[unit + 1] - starts[unit]);
  means = biases;
}

bool Draft::has_latent_class() const {
  return std::ranges::any_of(std::span(biases).last(hidden_count()),
                             [](const Numbers& own) { return own.size() > 1; });
}

std::vector<UnitId> Draft::neighbours(UnitId unit) const {
  std::vector<UnitId> found;
  for (const auto& [pair, weight] : edges) {
    if (pair.first == unit || pair.second == unit) found.push_back(pair.first + pair.second - unit);
  }
  return found;
}

Numbers Draft::chances(UnitId unit) const {
  Numbers all = means[unit];
  all.insert(all.begin(), std::max(0.0, 1 - std::reduce(all.begin(), all.end())));
  return all;
}

Graph Draft::graph() const {
  Graph lists(unit_count());
  for (const auto& [pair, weight] : edges) {
    if (!is_free(pair.first)) continue;
    lists[pair.first].push_back(pair.second);
    lists[pair.second].push_back(pair.first);
  }
  return lists;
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

void Draft::copy_state(UnitId hidden, std::size_t state) {
  const auto before = static_cast<std::ptrdiff_t>(slots(hidden));
  for (auto& [pair, own] : edges) {
    if (pair.second != hidden) continue;
    for (auto row = own.begin(); row != own.end(); ++row)
      row = own.insert(row + before, state == 0 ? 0 : row[static_cast<std::ptrdiff_t>(state) - 1]);
  }
  Numbers& bias = biases[hidden];
  Numbers& mean = means[hidden];
  if (state == 0) {
    for (double& other : bias) other += std::numbers::ln2;
    bias.push_back(0);
    mean.push_back((1 - std::reduce(mean.begin(), mean.end())) / 2);
  } else {
    bias.push_back(bias[state - 1] -= std::numbers::ln2);
    mean.push_back(mean[state - 1] /= 2);
  }
}

// The prior makes such states all alike, so the likeliest can stand for them.
void Draft::merge_rare_states(double least_chance) {
  for (UnitId unit = base->unit_count(); unit < unit_count(); ++unit) {
    const Numbers all = chances(unit);
    std::vector<std::size_t> kept;
    std::vector<std::size_t> rare;
    for (std::size_t state = 0; state < all.size(); ++state)
      (all[state] < least_chance ? rare : kept).push_back(state);
    if (!is_latent_class(unit) || rare.empty() || kept.empty()) continue;
    double together = 0;
    for (const std::size_t state : rare) together += all[state];
    const std::size_t heir = std::ranges::max(rare, {}, [&](std::size_t state) { return all[state]; });
    const bool is_needed = together >= least_chance || kept.size() == 1;
    if (is_needed) kept.push_back(heir);
    keep_states(*this, unit, kept);
    if (is_needed && together > 0) biases[unit].back() += std::log(together / all[heir]);
  }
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
    return column.name.starts_with(name) && column.name.find_first_not_of("0123456789", name.size()) >=
                                                std::min(column.name.find('['), column.name.size());
  };
  while (std::ranges::any_of(network.declarations, clashes)) name += '_';
  // An array's units have equally many states.
  if (!has_latent_class()) {
    if (hidden_count() > 0) network.declare(name, {static_cast<std::uint32_t>(hidden_count())}, Role::Hidden);
  } else {
    for (UnitId unit = base->unit_count(); unit < unit_count(); ++unit)
      network.declare(name + std::to_string(unit - base->unit_count()), {}, Role::Hidden, states(unit));
  }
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
    for (std::size_t slot = 0; slot < slots(unit); ++slot)
      builder.add_term({literal(unit, slot)}, has_fixed_bias(*this, unit)
                                                  ? base->biases[unit]
                                                  : NetworkBuilder::trainable(biases[unit][slot]));
  }
  return std::move(builder).build();
}

// Edges of one weight come first, then the others, and then the biases.
Layout Draft::layout() const {
  Layout layout;
  layout.size = std::ranges::count_if(edges, [](const auto& edge) { return edge.second.size() == 1; });
  for (std::size_t single = 0; const auto& [pair, own] : edges) {
    std::size_t& next = own.size() == 1 ? single : layout.size;
    layout.edges.emplace_back(pair, std::exchange(next, next + own.size()));
  }
  for (UnitId unit = 0; unit < unit_count(); ++unit) {
    const bool trained = is_free(unit) && !has_fixed_bias(*this, unit);
    layout.biases.push_back(trained ? std::exchange(layout.size, layout.size + slots(unit)) : kNone);
  }
  return layout;
}

void Draft::take_values(const std::vector<double>& params) {
  const Layout places = layout();
  for (auto place = places.edges.begin(); auto& [pair, own] : edges)
    std::copy_n(&params[place++->second], own.size(), own.begin());
  for (UnitId unit = 0; unit < unit_count(); ++unit) {
    if (places.biases[unit] != kNone)
      std::copy_n(&params[places.biases[unit]], slots(unit), biases[unit].begin());
  }
}

}  // namespace bmc::search
