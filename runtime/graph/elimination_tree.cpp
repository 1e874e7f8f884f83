// A step touches a later one exactly if it lies on the tree's path up to that one from one of its neighbours
// in the graph (Liu, "The role of elimination trees in sparse factorization").
#include "runtime/graph/elimination_tree.hpp"

#include <algorithm>
#include <numeric>

namespace bmc {
namespace {

using Steps = std::vector<std::uint32_t>;

// The top of a step's tree in a forest that grows upwards. Halves the path on the way.
std::uint32_t root_of(Steps& ancestors, std::uint32_t step) {
  while (ancestors[step] != step) step = ancestors[step] = ancestors[ancestors[step]];
  return step;
}

Steps separate_trees(std::size_t size) {
  Steps ancestors(size);
  std::iota(ancestors.begin(), ancestors.end(), 0);
  return ancestors;
}

Steps parents_in(const OrderedGraph& graph) {
  Steps parents(graph.size(), kNone);
  Steps ancestors = separate_trees(graph.size());
  for (std::uint32_t step = 0; step < graph.size(); ++step) {
    for (const std::uint32_t other : graph[step]) {
      const std::uint32_t root = other < step ? root_of(ancestors, other) : step;
      if (root != step) parents[root] = ancestors[root] = step;
    }
  }
  return parents;
}

Steps postorder_of(const Steps& parents) {
  Steps sizes(parents.size(), 1);
  for (std::uint32_t step = 0; step < parents.size(); ++step) {
    if (parents[step] != kNone) sizes[parents[step]] += sizes[step];
  }
  Steps order(parents.size());
  Steps ends(parents.size());  // of the room that each subtree has left
  std::uint32_t end_of_roots = parents.size();
  for (std::uint32_t step = parents.size(); step-- > 0;) {
    std::uint32_t& end = parents[step] == kNone ? end_of_roots : ends[parents[step]];
    order[ends[step] = end - 1] = step;
    end -= sizes[step];
  }
  return order;
}

}  // namespace

// Each path counts +1 where it starts and -1 where it meets the one before, so sums over subtrees count the
// paths through a step without walking them (Gilbert, Ng and Peyton's column counts).
Steps OrderedGraph::widths() const {
  const Steps parents = parents_in(*this);
  Steps counts(size());
  Steps last_start(size(), kNone);
  Steps ancestors = separate_trees(size());
  for (const std::uint32_t step : postorder_of(parents)) {
    for (const std::uint32_t later : (*this)[step]) {
      if (later < step) continue;
      ++counts[step];
      --counts[last_start[later] == kNone ? later : root_of(ancestors, last_start[later])];
      last_start[later] = step;
    }
    if (parents[step] == kNone) continue;
    counts[parents[step]] += counts[step];
    ancestors[step] = parents[step];
  }
  return counts;
}

Graph OrderedGraph::lists() const {
  Graph graph;
  for (std::size_t step = 0; step < size(); ++step)
    graph.emplace_back((*this)[step].begin(), (*this)[step].end());
  return graph;
}

EliminationTree::EliminationTree(const OrderedGraph& graph) : widths_(graph.widths()), starts_(graph.size()) {
  std::exclusive_scan(widths_.begin(), widths_.end(), starts_.begin(), std::size_t{0});
  neighbours_.resize(widths_.empty() ? 0 : starts_.back() + widths_.back());
  std::vector<std::size_t> ends = starts_;
  Steps last_touched = separate_trees(graph.size());
  for (std::uint32_t later = 0; later < graph.size(); ++later) {
    for (std::uint32_t step : graph[later]) {
      for (; last_touched[step] < later; step = parent(step))
        neighbours_[ends[step]++] = last_touched[step] = later;
    }
  }
}

std::uint32_t EliminationTree::arm(std::size_t step, std::uint32_t neighbour) const {
  const auto all = neighbours(step);
  return std::ranges::lower_bound(all, neighbour) - all.begin();
}

std::vector<Steps> EliminationTree::children() const {
  std::vector<Steps> all(widths_.size());
  for (std::uint32_t step = 0; step < all.size(); ++step) {
    if (parent(step) != kNone) all[parent(step)].push_back(step);
  }
  return all;
}

Steps EliminationTree::postorder() const {
  Steps parents(widths_.size());
  for (std::uint32_t step = 0; step < parents.size(); ++step) parents[step] = parent(step);
  return postorder_of(parents);
}

std::uint32_t EliminationTree::width() const {
  return widths_.empty() ? 0 : std::ranges::max(widths_);
}

}  // namespace bmc
