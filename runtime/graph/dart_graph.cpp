#include "runtime/graph/dart_graph.hpp"

#include <numeric>

namespace bmc {

DartGraph::DartGraph(std::size_t vertices, std::vector<Vertex> tails)
    : tails_(std::move(tails)), starts_(vertices + 1), darts_(tails_.size()) {
  for (const Vertex vertex : tails_) ++starts_[vertex];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (Dart dart = tails_.size(); dart-- > 0;) darts_[--starts_[tails_[dart]]] = dart;
}

SpanningTree DartGraph::tree_from(Vertex root) const {
  SpanningTree tree{{root}, std::vector<Dart>(size(), kNoDart), std::vector<std::uint32_t>(size())};
  for (std::size_t next = 0; next < tree.order.size(); ++next) {
    const Vertex vertex = tree.order[next];
    for (const Dart dart : (*this)[vertex]) {
      const Vertex child = head(dart);
      if (child == root || tree.up[child] != kNoDart) continue;
      tree.up[child] = twin(dart);
      tree.depths[child] = tree.depths[vertex] + 1;
      tree.order.push_back(child);
    }
  }
  return tree;
}

}  // namespace bmc
