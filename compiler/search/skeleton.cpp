#include "compiler/search/skeleton.hpp"

#include <algorithm>
#include <numeric>

namespace bmc::search {

Skeleton::Skeleton(const Draft& draft, Bound bound)
    : first_(draft.input_count), bound_(bound), graph_(draft.unit_count() - first_) {
  for (UnitId unit = first_; unit < draft.unit_count(); ++unit)
    states_.push_back(static_cast<double>(draft.slots(unit) + 1));
  if (std::pow(std::ranges::max(states_), bound.width) <= bound.states) states_.clear();
  // Units that the last order lacks go first, where they widen it least.
  std::vector<Vertex> order(graph_.size() - draft.order.size());
  std::iota(order.begin(), order.end(), draft.order.size());
  for (const UnitId unit : draft.order) order.push_back(unit - first_);
  adopt(std::move(order));
}

std::optional<Skeleton> Skeleton::of(const Draft& draft, Bound bound) {
  Skeleton skeleton(draft, bound);
  for (const auto& [pair, weight] : draft.edges) {
    if (!draft.is_free(pair.first)) continue;
    skeleton.graph_[pair.first - skeleton.first_].push_back(pair.second - skeleton.first_);
    skeleton.graph_[pair.second - skeleton.first_].push_back(pair.first - skeleton.first_);
  }
  if (skeleton.find_order(0) || skeleton.adopt(skeleton.order_)) return skeleton;
  // New hidden units may instead be hubs, which belong at the end.
  std::vector<Vertex> order = skeleton.order_;
  std::ranges::rotate(order, order.end() - std::ssize(draft.order));
  if (skeleton.adopt(order) || skeleton.find_order(1) || skeleton.find_order(2)) return skeleton;
  return std::nullopt;
}

bool Skeleton::fits(const EliminationTree& tree, std::span<const Vertex> order, std::size_t step) const {
  double states = 1;
  for (const std::uint32_t neighbour : tree.neighbours(step)) states *= states_[order[neighbour]];
  return states <= bound_.states;
}

bool Skeleton::join(Vertex a, Vertex b) {
  std::size_t visits = 0;
  const bool joined = tree_.try_join(step_of_[a], step_of_[b], bound_.width, visits);
  effort_ += 10 * static_cast<double>(visits);  // in min_fill's lookups
  return joined;
}

bool Skeleton::try_join(Vertex a, Vertex b) {
  if (states_.empty()) return join(a, b);
  EliminationTree before = tree_;
  if (!join(a, b)) return false;
  std::uint32_t step = std::min(step_of_[a], step_of_[b]);
  while (step != kNone && fits(tree_, order_, step)) step = tree_.parent(step);
  if (step != kNone) tree_ = std::move(before);
  return step == kNone;
}

bool Skeleton::adopt(std::vector<Vertex> order) {
  if (!plan::measure(graph_, order, bound_.width)) return false;
  if (!states_.empty()) {
    const EliminationTree tree(OrderedGraph(graph_, order.size(), order));
    for (std::size_t step = 0; step < order.size(); ++step) {
      if (!fits(tree, order, step)) return false;
    }
  }
  order_ = std::move(order);
  const OrderedGraph edgeless(Graph(order_.size()), order_.size(), order_);
  step_of_ = edgeless.step_of;
  tree_ = EliminationTree(edgeless);
  for (const Vertex vertex : order_) {
    for (const Vertex other : graph_[vertex]) {
      if (step_of_[other] > step_of_[vertex]) join(vertex, other);
    }
  }
  return true;
}

bool Skeleton::find_order(std::uint64_t seed) {
  std::optional<plan::Order> found = plan::min_fill(graph_, bound_.width, seed, effort_);
  return found && adopt(std::move(found->vertices));
}

bool Skeleton::try_add(Pair pair, bool reorder) {
  if (pair.first < first_) return true;
  const Vertex a = pair.first - first_;
  const Vertex b = pair.second - first_;
  graph_[a].push_back(b);
  graph_[b].push_back(a);
  if (try_join(a, b) || (reorder && find_order(0))) return true;
  graph_[a].pop_back();
  graph_[b].pop_back();
  return false;
}

std::vector<UnitId> Skeleton::order() const {
  std::vector<UnitId> units;
  for (const Vertex vertex : order_) units.push_back(vertex + first_);
  return units;
}

std::vector<UnitId> Skeleton::bag(UnitId unit) const {
  std::vector<UnitId> units{unit};
  for (const std::uint32_t step : tree_.neighbours(step_of_[unit - first_]))
    units.push_back(order_[step] + first_);
  return units;
}

}  // namespace bmc::search
