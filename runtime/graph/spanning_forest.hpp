#pragma once

#include <numeric>

#include "runtime/graph/graph.hpp"

namespace bmc {

// Marks the edges that Kruskal's method keeps, taking them in the given order. Edge e joins ends[2e] and
// ends[2e + 1].
inline std::vector<bool> spanning_forest(std::size_t vertices, const std::vector<Vertex>& ends,
                                         const std::vector<std::uint32_t>& order) {
  std::vector<Vertex> leaders(vertices);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](Vertex vertex) {
    while (leaders[vertex] != vertex) vertex = leaders[vertex] = leaders[leaders[vertex]];
    return vertex;
  };
  std::vector<bool> kept(ends.size() / 2);
  for (const std::size_t edge : order) {
    const Vertex a = leader_of(ends[2 * edge]);
    const Vertex b = leader_of(ends[(2 * edge) + 1]);
    kept[edge] = a != b;
    leaders[std::max(a, b)] = std::min(a, b);
  }
  return kept;
}

}  // namespace bmc
