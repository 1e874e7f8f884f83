// LEMON's graphs, to include before any of its algorithms.
#pragma once

// Its ArrayMap calls members of std::allocator that C++20 removed. Its VectorMap does the same job.
#define LEMON_BITS_ARRAY_MAP_H
#define LEMON_ONLY_TEMPLATES
#include <lemon/bits/vector_map.h>

namespace lemon {
template <typename Graph, typename Item, typename Value>
using ArrayMap = VectorMap<Graph, Item, Value>;
}

#include <lemon/smart_graph.h>

#include "runtime/graph/graph.hpp"

namespace bmc {

inline lemon::SmartGraph::Node node_of(Vertex vertex) {
  return lemon::SmartGraph::nodeFromId(static_cast<int>(vertex));
}

// Gives an empty graph these vertices, and an edge between each two of `ends` in turn. Both keep their
// numbers.
inline void fill(lemon::SmartGraph& graph, std::size_t vertices, const std::vector<Vertex>& ends) {
  graph.reserveNode(static_cast<int>(vertices));
  graph.reserveEdge(static_cast<int>(ends.size() / 2));
  for (std::size_t vertex = 0; vertex < vertices; ++vertex) graph.addNode();
  for (std::size_t end = 0; end < ends.size(); end += 2)
    graph.addEdge(node_of(ends[end + 1]), node_of(ends[end]));
}

}  // namespace bmc
