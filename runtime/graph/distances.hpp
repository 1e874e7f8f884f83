#pragma once

#include "runtime/graph/graph.hpp"

namespace bmc {

// Vertices out of reach count as furthest.
inline std::vector<int> distances_from(const Graph& graph, Vertex start) {
  const auto far = static_cast<int>(graph.size());
  std::vector<int> distances(graph.size(), far);
  distances[start] = 0;
  std::vector<Vertex> queue{start};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const Vertex neighbour : graph[queue[next]]) {
      if (distances[neighbour] != far) continue;
      distances[neighbour] = distances[queue[next]] + 1;
      queue.push_back(neighbour);
    }
  }
  return distances;
}

}  // namespace bmc
