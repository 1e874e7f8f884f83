#include "runtime/graph/elimination_graph.hpp"

#include <numeric>

namespace bmc {

EliminationGraph::EliminationGraph(Graph graph) : lists_(std::move(graph)), removed_(size()) {
  for (const std::vector<Vertex>& list : lists_) degrees_.push_back(list.size());
  edges_.reserve(std::accumulate(degrees_.begin(), degrees_.end(), std::size_t{0}) / 2);
  for (Vertex vertex = 0; vertex < size(); ++vertex) {
    for (const Vertex neighbour : lists_[vertex]) {
      if (neighbour < vertex) edges_.try_emplace(ends(vertex, neighbour), edges_.size());
    }
  }
}

std::span<const Vertex> EliminationGraph::neighbours(Vertex vertex) {
  std::vector<Vertex>& list = lists_[vertex];
  if (list.size() != degrees_[vertex]) std::erase_if(list, [&](Vertex other) { return removed(other); });
  return list;
}

bool EliminationGraph::join(Vertex a, Vertex b) {
  // A short list is likelier to be in the cache than the table is.
  const auto lists = [&](Vertex vertex, Vertex other) {
    return lists_[vertex].size() <= 4 && std::ranges::count(lists_[vertex], other) > 0;
  };
  if (lists(a, b) || lists(b, a) || !edges_.try_emplace(ends(a, b), edges_.size()).second) return false;
  lists_[a].push_back(b);
  lists_[b].push_back(a);
  ++degrees_[a];
  ++degrees_[b];
  return true;
}

}  // namespace bmc
