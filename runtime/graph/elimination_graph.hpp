// Fill-in while an order is still being chosen. For a given order, elimination_tree.hpp is quicker.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "runtime/graph/graph.hpp"

namespace bmc {

// A graph from which vertices are removed by joining all their neighbours. No operation walks the edges of
// a vertex other than the one asked about, so hubs cost nothing extra.
class EliminationGraph {
 public:
  using Ends = std::pair<Vertex, Vertex>;  // ascending

  explicit EliminationGraph(Graph graph);

  [[nodiscard]] std::size_t size() const { return lists_.size(); }
  [[nodiscard]] bool removed(Vertex vertex) const { return removed_[vertex]; }
  [[nodiscard]] std::uint32_t degree(Vertex vertex) const { return degrees_[vertex]; }
  [[nodiscard]] bool adjacent(Vertex a, Vertex b) const { return edges_.contains(ends(a, b)); }

  // Edges are numbered as they are added, and keep their numbers when an end is removed.
  [[nodiscard]] std::uint32_t edge(Vertex a, Vertex b) const { return edges_.at(ends(a, b)); }
  [[nodiscard]] std::size_t edge_count() const { return edges_.size(); }

  // For a removed vertex, the neighbours that it had then.
  std::span<const Vertex> neighbours(Vertex vertex);

  // Whether the edge is new.
  bool join(Vertex a, Vertex b);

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

  static Ends ends(Vertex a, Vertex b) { return {std::min(a, b), std::max(a, b)}; }

 private:
  // The map mixes the bits itself.
  struct Hash {
    std::size_t operator()(Ends edge) const { return (std::uint64_t{edge.first} << 32U) | edge.second; }
  };

  Graph lists_;  // may still hold removed vertices
  std::vector<std::uint32_t> degrees_;
  std::vector<bool> removed_;
  boost::unordered_flat_map<Ends, std::uint32_t, Hash> edges_;
};

}  // namespace bmc
