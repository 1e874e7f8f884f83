#include "compiler/search/skeleton.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/graph/heuristics.hpp"

namespace bmc::search {

Skeleton::Skeleton(const Draft& draft, Bound bound)
    : first_(draft.input_count), bound_(bound), graph_(draft.unit_count()) {
  for (UnitId unit = 0; unit < draft.unit_count(); ++unit)
    states_.push_back(static_cast<double>(draft.states(unit)));
  bound_.cost = std::max(bound.cost, std::reduce(states_.begin() + first_, states_.end()));
  // Units that the last order lacks go first, where they widen it least.
  std::vector<UnitId> order(draft.unit_count() - first_ - draft.order.size());
  std::iota(order.begin(), order.end(), first_ + draft.order.size());
  order.insert(order.end(), draft.order.begin(), draft.order.end());
  adopt(std::move(order), bound_.cost);
}

std::optional<Skeleton> Skeleton::of(const Draft& draft, Bound bound) {
  Skeleton skeleton(draft, bound);
  skeleton.graph_ = draft.graph();
  std::vector<UnitId> order = skeleton.order_;
  bool found = false;
  const auto most = [&] { return found ? skeleton.cost_ : skeleton.bound_.cost; };
  found |= skeleton.adopt(order, most());
  // New hidden units may instead be hubs, which belong at the end.
  std::ranges::rotate(order, order.end() - std::ssize(draft.order));
  if (order.size() > draft.order.size()) found |= skeleton.adopt(order, most());
  for (std::uint64_t seed = 0; seed < (found ? 1 : 3); ++seed) found |= skeleton.find_order(seed, most());
  return found ? std::optional(std::move(skeleton)) : std::nullopt;
}

double Skeleton::cost_of(const std::vector<UnitId>& order, std::size_t step, const Steps& later) const {
  double states = 1;
  for (const std::uint32_t other : later) states *= states_[order[other]];
  const bool allowed = later.size() <= bound_.width && (later.size() <= 1 || states <= bound_.states);
  return allowed ? states * states_[order[step]] : HUGE_VAL;
}

// A step hands its other neighbours on to its first, so a new one travels up one path.
bool Skeleton::try_join(UnitId a, UnitId b) {
  std::uint32_t step = std::min(step_of_[a], step_of_[b]);
  Steps handed{std::max(step_of_[a], step_of_[b])};
  std::vector<std::pair<std::uint32_t, Steps>> changes;
  double cost = cost_;
  while (!std::ranges::includes(later_[step], handed)) {
    Steps both;
    std::ranges::set_union(later_[step], handed, std::back_inserter(both));
    effort_ += 10;
    cost += cost_of(order_, step, both) - cost_of(order_, step, later_[step]);
    if (std::isinf(cost) || cost > bound_.cost) return false;
    handed.assign(both.begin() + 1, both.end());
    changes.emplace_back(step, std::move(both));
    step = changes.back().second[0];
  }
  for (auto& [changed, longer] : changes) later_[changed] = std::move(longer);
  cost_ = cost;
  return true;
}

bool Skeleton::adopt(std::vector<UnitId> order, double most_cost) {
  const OrderedGraph ordered(graph_, graph_.size(), order);
  effort_ += plan::link_count(graph_) + (2 * static_cast<double>(order.size()));
  if (std::ranges::max(ordered.widths()) > bound_.width) return false;
  const EliminationTree tree(ordered);
  std::vector<Steps> later;
  double cost = 0;
  for (std::size_t step = 0; step < order.size(); ++step) {
    cost +=
        cost_of(order, step, later.emplace_back(tree.neighbours(step).begin(), tree.neighbours(step).end()));
    if (std::isinf(cost) || cost > most_cost) return false;
  }
  order_ = std::move(order);
  step_of_ = ordered.step_of;
  later_ = std::move(later);
  cost_ = cost;
  return true;
}

bool Skeleton::find_order(std::uint64_t seed, double most_cost) {
  const auto widest = static_cast<std::uint32_t>(std::min<double>(bound_.width, std::log2(most_cost)));
  std::optional<plan::Order> found = plan::min_fill(graph_, widest, seed, effort_);
  if (found) std::erase_if(found->vertices, [&](UnitId unit) { return unit < first_; });
  return found && adopt(std::move(found->vertices), most_cost);
}

bool Skeleton::try_add(Pair pair, bool reorder) {
  const auto [a, b] = pair;
  if (a < first_) return true;
  graph_[a].push_back(b);
  graph_[b].push_back(a);
  if (try_join(a, b) || (reorder && find_order(0, bound_.cost))) return true;
  graph_[a].pop_back();
  graph_[b].pop_back();
  return false;
}

std::vector<UnitId> Skeleton::bag(UnitId unit) const {
  std::vector<UnitId> units{unit};
  for (const std::uint32_t step : later_[step_of_[unit]]) units.push_back(order_[step]);
  return units;
}

}  // namespace bmc::search
