#include "compiler/search/skeleton.hpp"

#include <algorithm>
#include <numeric>

namespace bmc::search {

Skeleton::Skeleton(const Draft& draft, std::uint32_t max_width)
    : first_(draft.input_count), max_width_(max_width), graph_(draft.unit_count() - first_) {
  // Units that the last order lacks go first, where they widen it least.
  std::vector<plan::Vertex> order(graph_.size() - draft.order.size());
  std::iota(order.begin(), order.end(), draft.order.size());
  for (const UnitId unit : draft.order) order.push_back(unit - first_);
  adopt(std::move(order));
}

std::optional<Skeleton> Skeleton::of(const Draft& draft, std::uint32_t max_width) {
  Skeleton skeleton(draft, max_width);
  for (const auto& [pair, weight] : draft.edges) {
    if (!draft.is_free(pair.first)) continue;
    skeleton.graph_[pair.first - skeleton.first_].push_back(pair.second - skeleton.first_);
    skeleton.graph_[pair.second - skeleton.first_].push_back(pair.first - skeleton.first_);
  }
  if (skeleton.find_order(0) || skeleton.adopt(skeleton.order_)) return skeleton;
  // New hidden units may instead be hubs, which belong at the end.
  std::vector<plan::Vertex> order = skeleton.order_;
  std::ranges::rotate(order, order.end() - std::ssize(draft.order));
  if (skeleton.adopt(order) || skeleton.find_order(1) || skeleton.find_order(2)) return skeleton;
  return std::nullopt;
}

// A step hands its other neighbours on to its first, so a new one travels up one path.
bool Skeleton::join(plan::Vertex a, plan::Vertex b) {
  std::uint32_t step = std::min(step_of_[a], step_of_[b]);
  std::vector<std::uint32_t> handed{std::max(step_of_[a], step_of_[b])};
  std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> changes;
  while (!std::ranges::includes(later_[step], handed)) {
    std::vector<std::uint32_t> both;
    std::ranges::set_union(later_[step], handed, std::back_inserter(both));
    effort_ += 10;
    if (both.size() > max_width_) return false;
    handed.assign(both.begin() + 1, both.end());
    changes.emplace_back(step, std::move(both));
    step = changes.back().second[0];
  }
  for (auto& [changed, neighbours] : changes) later_[changed] = std::move(neighbours);
  return true;
}

bool Skeleton::adopt(std::vector<plan::Vertex> order) {
  if (!plan::measure(graph_, order, max_width_)) return false;
  order_ = std::move(order);
  step_of_.resize(order_.size());
  for (std::uint32_t step = 0; step < order_.size(); ++step) step_of_[order_[step]] = step;
  later_.assign(order_.size(), {});
  for (const plan::Vertex vertex : order_) {
    for (const plan::Vertex other : graph_[vertex]) {
      if (step_of_[other] > step_of_[vertex]) join(vertex, other);
    }
  }
  return true;
}

bool Skeleton::find_order(std::uint64_t seed) {
  std::optional<plan::Order> found = plan::min_fill(graph_, max_width_, seed, effort_);
  return found && adopt(std::move(found->vertices));
}

bool Skeleton::try_add(Pair pair, bool reorder) {
  if (pair.first < first_) return true;
  const plan::Vertex a = pair.first - first_;
  const plan::Vertex b = pair.second - first_;
  graph_[a].push_back(b);
  graph_[b].push_back(a);
  if (join(a, b) || (reorder && find_order(0))) return true;
  graph_[a].pop_back();
  graph_[b].pop_back();
  return false;
}

std::vector<UnitId> Skeleton::order() const {
  std::vector<UnitId> units;
  for (const plan::Vertex vertex : order_) units.push_back(vertex + first_);
  return units;
}

std::vector<UnitId> Skeleton::bag(UnitId unit) const {
  std::vector<UnitId> units{unit};
  for (const std::uint32_t step : later_[step_of_[unit - first_]]) units.push_back(order_[step] + first_);
  return units;
}

}  // namespace bmc::search
