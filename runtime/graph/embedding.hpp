// Draws a connected simple graph on a surface, so that no edges cross.
#pragma once

#include <optional>

#include "runtime/graph/dart_graph.hpp"

namespace bmc {

// For each dart, the next one around its face.
using Embedding = std::vector<Dart>;

// Nothing if the graph is not planar.
std::optional<Embedding> embed_in_plane(const DartGraph& graph);

// Tiles the graph with short cycles, which finds the faces of periodic lattices. It may miss other
// embeddings.
std::optional<Embedding> embed_in_torus(const DartGraph& graph);

}  // namespace bmc
