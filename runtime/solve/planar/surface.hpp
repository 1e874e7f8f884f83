// A connected graph of spins on the plane or the torus.
//
// A state, up to flipping all spins, is a set of domain walls: edges that meet every face an even number of
// times. The sum over those sets is the Pfaffian of a matrix with one row for each dart (Kasteleyn, Fisher).
// It has 1 between an edge's forward dart and its twin, and sqrt(x x') between an earlier and a later dart of
// a face, where x is the weight of a wall on the edge.
#pragma once

#include "runtime/graph/embedding.hpp"

namespace bmc::planar {

struct Surface {
  Surface(DartGraph given, const Embedding& next);

  [[nodiscard]] std::size_t edge_count() const { return tails.size() / 2; }
  [[nodiscard]] std::size_t face_count() const { return face_starts.size() - 1; }
  [[nodiscard]] std::span<const Dart> darts_of(std::uint32_t face) const {
    return {darts.data() + face_starts[face], darts.data() + face_starts[face + 1]};
  }
  [[nodiscard]] bool is_torus() const { return face_count() + graph.size() == edge_count(); }

  DartGraph graph;
  // Of the graph's darts, and then of chords: edges of weight 0 that cut long faces into triangles.
  std::vector<Vertex> tails;

  std::vector<Dart> darts;  // face by face, each in order
  std::vector<std::uint32_t> face_starts{0};
  std::vector<std::uint32_t> face_of;  // for each dart

  // For each edge. These directions give every set of walls on the plane the sign +.
  std::vector<Dart> forward;
  // For each edge, a bit for each of two cycles around the torus that holds it. Together they are the seam.
  std::vector<std::uint8_t> loops;
};

}  // namespace bmc::planar
