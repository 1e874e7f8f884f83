#include "compiler/search/moves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bmc::search {
namespace {

constexpr std::size_t kQuickFit = 20;  // iterations
constexpr std::size_t kFullFit = 60;
constexpr std::size_t kRounds = 4;
constexpr std::size_t kSqueezes = 3;

// Edges at one unit overlap in what they explain, so a round adds only a few there, and only those near the
// best. An edge at an output counts four times.
constexpr std::size_t kMostAddedAtUnit = 8;
constexpr double kLeastShareOfBest = 0.1;

constexpr double kStartingWeight = 3;  // of a new hidden unit: to its twin, or the norm of its random weights

}  // namespace

bool Mover::fit(std::uint32_t width, std::size_t iterations) {
  std::optional<Skeleton> skeleton;
  for (std::uint32_t tried = std::min(width, limits_.width); !skeleton && tried <= width; ++tried)
    skeleton = Skeleton::of(draft, limits_.at(tried));
  if (!skeleton) return false;
  draft.order = skeleton->order();
  bench.fit(draft, iterations);
  return true;
}

void Mover::plant_tree() {
  fit(0, kFullFit);
  Skeleton skeleton(draft, limits_.at(std::min(1U, limits_.width)));
  for (const Prospect& pair : bench.mutual_informations(draft)) {
    if (pair.worth > limits_.price && skeleton.try_add(pair.pair, true)) draft.add_edge(pair.pair);
  }
  fit(1, 4 * kFullFit);
}

void Mover::grow(std::uint32_t width, std::size_t rounds) {
  for (std::size_t round = 0; round < rounds && !bench.problem.must_stop(); ++round) {
    const Prospects prospects = bench.assess(draft);
    const std::size_t size = draft.size();
    std::vector<std::size_t> changes(draft.unit_count());
    const auto claim = [&](Pair pair) {
      for (const UnitId end : {pair.first, pair.second})
        changes[end] += draft.is_free(end) && !draft.is_hidden(end) ? 4 : 1;
    };
    const auto is_open = [&](Pair pair) {
      return changes[pair.first] < kMostAddedAtUnit && changes[pair.second] < kMostAddedAtUnit;
    };
    for (const Prospect& edge : prospects.present) {
      if (edge.worth < limits_.price) draft.remove_edge(edge.pair);
    }
    bool changed = draft.size() < size;
    Skeleton skeleton = Skeleton::of(draft, limits_.at(width)).value();
    std::size_t reorders = draft.unit_count();
    double floor = limits_.price;
    for (const Prospect& gap : prospects.absent) {
      if (gap.worth < floor) break;
      if (!is_open(gap.pair)) continue;
      if (!skeleton.try_add(gap.pair, reorders > 0)) {
        reorders -= reorders > 0 ? 1 : 0;
        continue;
      }
      draft.add_edge(gap.pair);
      claim(gap.pair);
      changed = true;
      floor = std::max(floor, gap.worth * kLeastShareOfBest);
    }
    bench.work += kWorkOfLookup * skeleton.effort();
    if (!changed) return;
    draft.order = skeleton.order();
    draft.drop_idle_hidden();
    fit(width, kQuickFit);
  }
}

// Keeps the edges of most worth that fit. The others go in stages, so that the rest can take over their work.
void Mover::squeeze() {
  for (std::size_t left = kSqueezes; left > 0 && !Skeleton::of(draft, limits_.at(limits_.width)); --left) {
    Skeleton skeleton(draft, limits_.at(limits_.width));
    std::vector<Pair> doomed;
    for (const Prospect& edge : bench.assess(draft).present) {
      if (edge.worth < limits_.price) {
        draft.remove_edge(edge.pair);
      } else if (!skeleton.try_add(edge.pair, true)) {
        doomed.push_back(edge.pair);
      }
    }
    bench.work += kWorkOfLookup * skeleton.effort();
    const bool last = left == 1 || doomed.size() <= 2;
    for (const Pair& pair : std::span(doomed).subspan(last ? 0 : doomed.size() / 2)) draft.remove_edge(pair);
    if (last) draft.order = skeleton.order();
    draft.drop_idle_hidden();
    fit(limits_.width + 2, kQuickFit);
  }
}

void Mover::finish(std::size_t rounds) {
  squeeze();
  grow(limits_.width, rounds);
  fit(limits_.width, kFullFit);
  bench.validate(draft);
}

// From 1 to `most` free units that vary, with small numbers likelier.
std::vector<UnitId> Mover::some_units(std::size_t most) {
  std::vector<UnitId> units;
  for (UnitId unit = draft.input_count; unit < draft.unit_count(); ++unit) {
    if (bench.problem.varies(unit)) units.push_back(unit);
  }
  const auto count = std::min(
      units.size(), static_cast<std::size_t>(std::pow(static_cast<double>(most) + 1, random_.uniform())));
  for (std::size_t index = 0; index < count; ++index)
    std::swap(units[index], units[index + random_.below(units.size() - index)]);
  units.resize(count);
  return units;
}

void Mover::attach_randomly(UnitId hidden, const std::vector<UnitId>& units) {
  std::vector<UnitId> all = units;
  for (UnitId input = 0; input < draft.input_count; ++input) all.push_back(input);
  const double size = kStartingWeight / std::sqrt(static_cast<double>(all.size()));
  for (const UnitId unit : all) {
    if (!bench.problem.varies(unit)) continue;
    const bool real = !draft.is_hidden(unit) && draft.base->roles[unit] == Role::RealInput;
    Numbers weights(draft.weights(pair_of(unit, hidden)));
    for (double& weight : weights)
      weight = size * random_.normal() / (real ? 2 * bench.problem.columns[unit].deviation : 1);
    draft.add_to_edge(pair_of(unit, hidden), weights);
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
      const auto at = [&](std::size_t slot) {
        return unit < other ? (slot * shares.size()) + across : (across * slots) + slot;
      };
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
  if (room == 0 || limits_.width == 0) return false;
  if (move == Move::Hub) {
    attach_randomly(draft.add_hidden(), draft.order);
    return fit(limits_.width + 1, 2 * kFullFit);
  }
  const Skeleton skeleton = Skeleton::of(draft, limits_.at(limits_.width)).value();
  for (const UnitId unit : some_units(most)) {
    std::vector<UnitId> around = move == Move::Bags ? skeleton.bag(unit) : draft.neighbours(unit);
    if (move == Move::Bags && around.size() > limits_.width)
      around.erase(around.begin() + 1 + static_cast<std::ptrdiff_t>(random_.uniform() * limits_.width));
    const UnitId hidden = draft.add_hidden();
    if (move == Move::Bags) {
      attach_randomly(hidden, around);
    } else {
      attach_as_twin(hidden, unit, around);
    }
  }
  return fit(limits_.width + 2, kFullFit);
}

bool Mover::make(Move move) {
  if (move == Move::Overgrow) {
    grow(limits_.width + 1, 2);
  } else if (move == Move::Thin || move == Move::Rewire) {
    if (move == Move::Thin) {
      const std::vector<Prospect> edges = bench.assess(draft).present;
      const auto count =
          static_cast<std::size_t>(std::pow(1 + (static_cast<double>(edges.size()) / 3), random_.uniform()));
      for (const Prospect& edge : std::span(edges).last(std::min(count, edges.size())))
        draft.remove_edge(edge.pair);
    } else {
      for (const UnitId unit : some_units(1 + (draft.unit_count() / 16))) {
        for (const UnitId other : draft.neighbours(unit)) draft.remove_edge(pair_of(unit, other));
      }
    }
    draft.drop_idle_hidden();
    fit(limits_.width, kQuickFit);
  } else if (move != Move::Grow && !add_hidden(move)) {
    return false;
  }
  finish(move == Move::Grow || move == Move::Rewire ? 3 * kRounds : kRounds);
  return true;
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
  if (!fit(limits_.width + 2, kQuickFit)) return false;
  finish(kRounds);
  return true;
}

}  // namespace bmc::search
