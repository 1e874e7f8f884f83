#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <span>
#include <vector>

namespace bmc::plan {

using Vertex = std::uint32_t;
using Graph = std::vector<std::vector<Vertex>>;  // each vertex's neighbours

// A graph from which vertices are removed by joining all their neighbours. No operation walks the edges of
// a vertex other than the one asked about, so hubs cost nothing extra.
class EliminationGraph {
 public:
  explicit EliminationGraph(Graph graph);

  [[nodiscard]] std::size_t size() const { return lists_.size(); }
  [[nodiscard]] bool removed(Vertex vertex) const { return removed_[vertex]; }
  [[nodiscard]] std::uint32_t degree(Vertex vertex) const { return degrees_[vertex]; }
  [[nodiscard]] bool adjacent(Vertex a, Vertex b) const { return edges_.contains(key(a, b)); }

  // For a removed vertex, the neighbours that it had then.
  std::span<const Vertex> neighbours(Vertex vertex);

  // Calls `on_new_edge(a, b)` after adding each edge.
  void eliminate(Vertex vertex, const auto& on_new_edge) {
    const std::span<const Vertex> around = neighbours(vertex);
    removed_[vertex] = true;
    for (const Vertex neighbour : around) --degrees_[neighbour];
    for (std::size_t i = 0; i < around.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (join(around[i], around[j])) on_new_edge(around[i], around[j]);
      }
    }
  }

  static std::uint64_t key(Vertex a, Vertex b) {
    return (std::uint64_t{std::min(a, b)} << 32U) | std::max(a, b);
  }

 private:
  bool join(Vertex a, Vertex b);

  Graph lists_;  // may still hold removed vertices
  std::vector<std::uint32_t> degrees_;
  std::vector<bool> removed_;
  boost::unordered_flat_set<std::uint64_t> edges_;
};

}  // namespace bmc::plan
