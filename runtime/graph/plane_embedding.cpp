#include "runtime/graph/embedding.hpp"
#include "runtime/graph/lemon.hpp"
// After the header above.
#include <lemon/planarity.h>

namespace bmc {

// Boyer and Myrvold's test. An arc of the copy has the number of its dart.
std::optional<Embedding> embed_in_plane(const DartGraph& graph) {
  using lemon::SmartGraph;
  if (graph.edge_count() > 3 * graph.size()) return std::nullopt;
  SmartGraph copy;
  fill(copy, graph.size(), graph.tails());
  lemon::PlanarEmbedding<SmartGraph> rotations(copy);
  if (!rotations.run(false)) return std::nullopt;
  Embedding next(graph.dart_count());
  for (Dart dart = 0; dart < next.size(); ++dart)
    next[twin(dart)] = SmartGraph::id(rotations.next(SmartGraph::arcFromId(static_cast<int>(dart))));
  return next;
}

}  // namespace bmc
