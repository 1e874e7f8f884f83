#pragma once

#include <functional>

#include "runtime/graph/graph.hpp"

namespace bmc {

// The connected components among the vertices that `members` marks, each in the order of a walk through it.
// `graph[vertex]` lists entries, of which `vertex_of` tells the neighbour.
template <typename Lists, typename Projection = std::identity>
std::vector<std::vector<Vertex>> components(const Lists& graph, std::vector<bool> members,
                                            Projection vertex_of = {}) {
  std::vector<std::vector<Vertex>> found;
  std::vector<Vertex> waiting;
  const auto reach = [&](Vertex vertex) {
    if (members[vertex]) waiting.push_back(vertex);
    members[vertex] = false;
  };
  for (Vertex first = 0; first < members.size(); ++first) {
    if (members[first]) found.emplace_back();
    for (reach(first); !waiting.empty();) {
      const Vertex vertex = found.back().emplace_back(waiting.back());
      waiting.pop_back();
      for (const auto& entry : graph[vertex]) reach(std::invoke(vertex_of, entry));
    }
  }
  return found;
}

}  // namespace bmc
