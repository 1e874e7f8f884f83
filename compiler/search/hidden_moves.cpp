// The moves that add, split and remove hidden units.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/search/moves.hpp"

namespace bmc::search {
namespace {

constexpr double kStartingWeight = 3;  // of a new hidden unit: to its twin, or the norm of its random weights
constexpr double kSplittingWeight = 1;  // the norm of the random weights that set a state's copy apart

}  // namespace

Numbers Mover::random_weights(UnitId unit, std::size_t count, double size) {
  Numbers weights(draft.slots(unit) * count);
  for (double& weight : weights)
    weight = size * random_.normal() / (draft.is_real(unit) ? 2 * bench.problem.columns[unit].deviation : 1);
  return weights;
}

void Mover::attach_randomly(UnitId hidden, std::vector<UnitId> units) {
  for (UnitId input = 0; input < draft.input_count; ++input) units.push_back(input);
  const double size = kStartingWeight / std::sqrt(static_cast<double>(units.size()));
  for (const UnitId unit : units) {
    if (bench.problem.varies(unit)) draft.add_to_edge({unit, hidden}, random_weights(unit, 1, size));
  }
}

// The twin is on with the unit's later states, and takes over most of what sets those apart in its edges.
void Mover::attach_as_twin(UnitId hidden, UnitId unit, const std::vector<UnitId>& around) {
  const std::size_t slots = draft.slots(unit);
  const std::size_t first = slots > 1 ? random_.below(slots) : 0;
  Numbers later(slots, 1);
  std::fill_n(later.begin(), first, 0);
  const double mean =
      std::clamp(std::inner_product(later.begin(), later.end(), draft.means[unit].begin(), 0.0), 0.02, 0.98);
  draft.means[hidden] = {mean};
  draft.biases[hidden] = {std::log(mean / (1 - mean))};
  draft.add_to_edge({unit, hidden}, later, kStartingWeight);
  for (const UnitId other : around) {
    const Pair pair = pair_of(unit, other);
    const double part = draft.is_hidden(unit) ? random_.uniform() : 0.8;
    Numbers shares(draft.slots(other));
    Numbers taken(draft.weights(pair));
    for (std::size_t across = 0; across < shares.size(); ++across) {
      const auto at = [&](std::size_t slot) { return draft.place(unit, slot, other, across); };
      for (std::size_t slot = 0; slot < slots; ++slot) {
        const double states =
            slot < first ? -static_cast<double>(first + 1) : static_cast<double>(slots - first);
        shares[across] += draft.edges[pair][at(slot)] * part / states;
      }
      for (std::size_t slot = first; slot < slots; ++slot) taken[at(slot)] = shares[across];
    }
    draft.add_to_edge(pair, taken, -1);
    draft.add_to_edge({other, hidden}, shares);
  }
}

bool Mover::add_hidden(Move move) {
  const std::size_t room = limits_.hidden - draft.hidden_count();
  const std::size_t most = std::min<std::size_t>(room, 1 + ((draft.unit_count() - draft.input_count) / 8));
  const std::uint32_t width = limits_.bound.width;
  if (room == 0 || width == 0) return false;
  if (move == Move::Hub) {
    attach_randomly(draft.add_hidden(), draft.base->outputs());
    return fit(kMostSlack, kFullFit) && fit(kMostSlack, kFullFit);
  }
  const Skeleton skeleton = Skeleton::of(draft, limits_.bound).value();
  for (const UnitId unit : some_units(most)) {
    std::vector<UnitId> around = move == Move::Bags ? skeleton.bag(unit) : draft.neighbours(unit);
    std::erase_if(around, [&](UnitId other) { return draft.is_latent_class(other); });
    if (move == Move::Bags && around.size() > width)
      around.erase(around.begin() + 1 + static_cast<std::ptrdiff_t>(random_.below(width)));
    const UnitId hidden = draft.add_hidden();
    if (move == Move::Bags) {
      attach_randomly(hidden, around);
    } else {
      attach_as_twin(hidden, unit, around);
    }
  }
  return fit(kMostSlack, kFullFit);
}

// The likeliest states are split first. Each copy starts a little way off, in a random direction.
bool Mover::split_states() {
  std::vector<std::size_t> weights(draft.unit_count());
  for (const auto& [pair, own] : draft.edges) {
    if (draft.is_hidden(pair.second) && draft.states(pair.second) < limits_.hidden_states)
      weights[pair.second] += own.size();
  }
  const UnitId hidden = std::ranges::max_element(weights) - weights.begin();
  if (weights[hidden] == 0) return false;
  for (const UnitId other : draft.neighbours(hidden)) {
    if (draft.is_hidden(other)) draft.remove_edge(pair_of(hidden, other));
  }
  Numbers chances = draft.chances(hidden);
  const std::size_t added = std::min(chances.size(), limits_.hidden_states - chances.size());
  for (std::size_t count = 0; count < added; ++count) {
    const auto likeliest = std::ranges::max_element(chances);
    draft.copy_state(hidden, likeliest - chances.begin());
    *likeliest = -1;
  }
  const std::vector<UnitId> around = draft.neighbours(hidden);
  const double size = kSplittingWeight / std::sqrt(static_cast<double>(around.size()));
  for (const UnitId unit : around)
    draft.add_to_edge({unit, hidden}, random_weights(unit, draft.slots(hidden), size));
  draft.drop_idle_hidden();
  return fit(kMostSlack, 2 * kQuickFit);
}

bool Mover::dissolve(UnitId hidden) {
  for (const UnitId other : draft.neighbours(hidden)) draft.remove_edge(pair_of(hidden, other));
  draft.drop_idle_hidden();
  return fit(0, kFullFit) && finish(3 * kRounds);
}

bool Mover::merge(UnitId hidden) {
  const std::vector<UnitId> around = draft.neighbours(hidden);
  const UnitId heir = std::ranges::max(around, {}, [&](UnitId other) {
    const auto [least, most] = std::ranges::minmax(draft.edges.at(pair_of(hidden, other)));
    return std::pair(draft.is_free(other), std::max(most, 0.0) - std::min(least, 0.0));
  });
  for (const UnitId other : around) {
    draft.remove_edge(pair_of(hidden, other));
    if (other != heir) draft.add_edge(pair_of(heir, other));
  }
  draft.drop_idle_hidden();
  return fit(kMostSlack, kQuickFit) && finish(kRounds);
}

}  // namespace bmc::search
