#include "compiler/plan/elimination_graph.hpp"

#include <numeric>

namespace bmc::plan {

EliminationGraph::EliminationGraph(Graph graph) : lists_(std::move(graph)), removed_(size()) {
  for (const std::vector<Vertex>& list : lists_) degrees_.push_back(list.size());
  edges_.reserve(std::accumulate(degrees_.begin(), degrees_.end(), std::size_t{0}) / 2);
  for (Vertex vertex = 0; vertex < size(); ++vertex) {
    for (const Vertex neighbour : lists_[vertex]) {
      if (neighbour < vertex) edges_.insert(key(vertex, neighbour));
    }
  }
}

std::span<const Vertex> EliminationGraph::neighbours(Vertex vertex) {
  std::vector<Vertex>& list = lists_[vertex];
  if (list.size() != degrees_[vertex]) std::erase_if(list, [&](Vertex other) { return removed(other); });
  return list;
}

bool EliminationGraph::join(Vertex a, Vertex b) {
  if (!edges_.insert(key(a, b)).second) return false;
  lists_[a].push_back(b);
  lists_[b].push_back(a);
  ++degrees_[a];
  ++degrees_[b];
  return true;
}

}  // namespace bmc::plan
