// The moves that change edges, and what every move ends with.
#include "compiler/search/moves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/graph/spanning_forest.hpp"

namespace bmc::search {
namespace {

constexpr std::size_t kSqueezes = 3;
constexpr std::size_t kReorders = 30;  // that may fail in one round

// Edges at one unit overlap in what they explain, so a round adds only a few there, and only those near the
// best. An edge at an output counts four times.
constexpr std::size_t kMostAddedAtUnit = 8;
constexpr double kLeastShareOfBest = 0.1;

// A gap's worth leaves out what the other edges gain by giving way, so it is tried at this share of the
// price.
constexpr double kHope = 0.25;

constexpr double kEvenness = 0.3;  // keeps a lucky draw from lifting a worthless gap to the top

}  // namespace

bool Mover::fit(int slack, std::size_t iterations) {
  std::optional<Skeleton> skeleton;
  for (int tried = 0; !skeleton && tried <= slack; ++tried)
    skeleton = Skeleton::of(draft, limits_.bound.widened(tried));
  if (!skeleton) return false;
  draft.order = skeleton->order();
  bench.work += kWorkOfLookup * skeleton->effort();
  bench.fit(draft, iterations);
  return true;
}

// With no edges, what a pair is worth is its mutual information.
void Mover::plant_tree() {
  fit(0, kFullFit);
  std::vector<Vertex> ends;
  const Prospects prospects = bench.assess(draft, true);
  for (const auto& [pair, worth] : prospects.absent) {
    if (worth > limits_.price && draft.is_free(pair.first))
      ends.insert(ends.end(), {pair.first, pair.second});
  }
  std::vector<std::uint32_t> by_worth(ends.size() / 2);
  std::iota(by_worth.begin(), by_worth.end(), 0);
  const std::vector<bool> in_tree = spanning_forest(draft.unit_count(), ends, by_worth);
  Skeleton skeleton(draft, limits_.bound);
  for (std::size_t edge = 0; edge < in_tree.size(); ++edge) {
    const Pair pair(ends[2 * edge], ends[(2 * edge) + 1]);
    if (in_tree[edge] && skeleton.try_add(pair, true)) draft.add_edge(pair);
  }
  draft.order = skeleton.order();
  fit(0, 2 * kFullFit);
  bench.validate(draft);
}

bool Mover::prune(const Prospects& prospects) {
  const std::size_t size = draft.size();
  for (const Prospect& edge : prospects.present) {
    if (edge.worth < limits_.price) draft.remove_edge(edge.pair);
  }
  return draft.size() < size;
}

void Mover::grow(int slack, std::size_t rounds) {
  for (std::size_t round = 0; round < rounds && bench.work < bench.most_work && !bench.must_stop(); ++round) {
    const Prospects prospects = bench.assess(draft, true);
    const double before = draft.objective;

    std::vector<std::size_t> changes(draft.unit_count());
    const auto claim = [&](Pair pair) {
      for (const UnitId end : {pair.first, pair.second})
        changes[end] += draft.is_free(end) && !draft.is_hidden(end) ? 4 : 1;
    };
    const auto is_open = [&](Pair pair) {
      return changes[pair.first] < kMostAddedAtUnit && changes[pair.second] < kMostAddedAtUnit;
    };
    bool changed = prune(prospects);
    Skeleton skeleton = Skeleton::of(draft, limits_.bound.widened(slack)).value();
    std::size_t reorders = kReorders;
    double floor = kHope * limits_.price;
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
    fit(slack, kQuickFit);
    if (before - draft.objective < limits_.price) return;
  }
}

// Keeps the edges of most worth that fit. The others go in stages, so that the rest can take over their work.
bool Mover::squeeze() {
  for (std::size_t left = kSqueezes; !Skeleton::of(draft, limits_.bound); --left) {
    if (left == 0) return false;
    Skeleton skeleton(draft, limits_.bound);
    std::vector<Pair> doomed;
    const Prospects prospects = bench.assess(draft, false);
    for (const Prospect& edge : prospects.present) {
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
    fit(kMostSlack, kQuickFit);
  }
  return true;
}

bool Mover::finish(std::size_t rounds) {
  if (!squeeze()) return false;
  grow(0, rounds);
  prune(bench.assess(draft, false));
  draft.drop_idle_hidden();

  fit(0, kFullFit);
  bench.validate(draft);
  return true;
}

// From 1 to `most` free units that vary, with small numbers likelier.
std::vector<UnitId> Mover::some_units(std::size_t most) {
  std::vector<UnitId> units;
  for (UnitId unit = draft.input_count; unit < draft.unit_count(); ++unit) {
    if (bench.problem.varies(unit) && !draft.is_latent_class(unit)) units.push_back(unit);
  }
  const auto count = std::min(
      units.size(), static_cast<std::size_t>(std::pow(static_cast<double>(most) + 1, random_.uniform())));
  for (std::size_t index = 0; index < count; ++index)
    std::swap(units[index], units[index + random_.below(units.size() - index)]);
  units.resize(count);
  return units;
}

// Gaps are drawn about in proportion to their worth.
void Mover::overgrow() {
  std::vector<Prospect> gaps = bench.assess(draft, true).absent;
  for (Prospect& gap : gaps) gap.worth /= -std::log(1 - random_.uniform()) + kEvenness;
  std::ranges::sort(gaps, std::greater(), &Prospect::worth);
  auto left = static_cast<std::size_t>(
      std::pow(2 + (static_cast<double>(draft.unit_count()) / 2), random_.uniform()));
  Skeleton skeleton = Skeleton::of(draft, limits_.bound.widened(1)).value();
  for (std::size_t index = 0; index < gaps.size() && left > 0; ++index) {
    if (!skeleton.try_add(gaps[index].pair, index < kReorders)) continue;
    draft.add_edge(gaps[index].pair);
    --left;
  }
  bench.work += kWorkOfLookup * skeleton.effort();
  draft.order = skeleton.order();
  fit(1, kQuickFit);
}

void Mover::drop_weakest(std::size_t count) {
  const std::vector<Prospect> edges = bench.assess(draft, false).present;
  for (const Prospect& edge : std::span(edges).last(std::min(count, edges.size())))
    draft.remove_edge(edge.pair);
}

bool Mover::make(Move move) {
  if (bench.must_stop()) return false;
  if (move == Move::Overgrow) {
    overgrow();
  } else if (move == Move::Thin || move == Move::Rewire) {
    if (move == Move::Thin) {
      drop_weakest(static_cast<std::size_t>(
          std::pow(1 + (static_cast<double>(draft.edges.size()) / 3), random_.uniform())));
    } else {
      for (const UnitId unit : some_units(1 + (draft.unit_count() / 16))) {
        for (const UnitId other : draft.neighbours(unit)) {
          if (!draft.is_latent_class(other)) draft.remove_edge(pair_of(unit, other));
        }
      }
    }
    draft.drop_idle_hidden();
    fit(0, kQuickFit);
  } else if (move == Move::Split ? !split_states() : move != Move::Grow && !add_hidden(move)) {
    return false;
  }
  return finish(move == Move::Grow || move == Move::Rewire ? 2 * kRounds : kRounds);
}

bool Mover::trim(std::size_t count) {
  drop_weakest(count);
  draft.drop_idle_hidden();
  if (!fit(0, kFullFit)) return false;
  bench.validate(draft);
  return true;
}

}  // namespace bmc::search
