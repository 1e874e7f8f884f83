#include "runtime/solve/planar/surface.hpp"

#include <algorithm>
#include <ranges>

#include "runtime/graph/spanning_forest.hpp"

namespace bmc::planar {
namespace {

constexpr std::size_t kLongestFace = 8;

// A long face would be a dense block of the matrix. A fan of triangles is a narrow strip along its rim.
void add_face(Surface& surface, std::span<const Dart> rim) {
  const auto end_face = [&] { surface.face_starts.push_back(surface.darts.size()); };
  for (std::size_t at = 0; at < rim.size(); ++at) {
    if (rim.size() > kLongestFace && at >= 2 && at + 1 < rim.size()) {
      const auto chord = static_cast<Dart>(surface.tails.size());
      surface.tails.insert(surface.tails.end(), {surface.graph.tail(rim[at]), surface.graph.tail(rim[0])});
      surface.darts.push_back(chord);
      end_face();
      surface.darts.push_back(twin(chord));
    }
    surface.darts.push_back(rim[at]);
  }
  end_face();
}

// A wall around one vertex gets the sign + if the vertex has an odd number of these: darts that leave it
// backwards, and darts into it that are last in their face. The edge to its parent can always put that right.
void orient(Surface& surface, const SpanningTree& tree) {
  std::vector<bool> odd(surface.graph.size());
  for (std::uint32_t face = 0; face < surface.face_count(); ++face)
    odd[surface.tails[twin(surface.darts_of(face).back())]].flip();
  for (Dart dart = 0; dart < surface.tails.size(); dart += 2) {
    surface.forward.push_back(dart);
    odd[surface.tails[twin(dart)]].flip();
  }
  for (const Vertex vertex : std::views::reverse(std::span(tree.order).subspan(1))) {
    if (odd[vertex]) continue;
    surface.forward[tree.up[vertex] / 2] ^= 1U;
    odd[surface.graph.head(tree.up[vertex])].flip();
  }
}

// Two edges are left by a spanning tree and one of the dual graph, and each closes a loop in the first. The
// loops are short if the second takes the deepest edges (Erickson and Whittlesey, "Greedy optimal homotopy
// and homology generators").
void find_loops(Surface& surface, const SpanningTree& tree) {
  const auto ends_of = [&](std::size_t edge) {
    return std::array{surface.tails[2 * edge], surface.tails[(2 * edge) + 1]};
  };
  std::vector<std::uint32_t> others;
  for (std::uint32_t edge = 0; edge < surface.edge_count(); ++edge) {
    if (std::ranges::none_of(ends_of(edge), [&](Vertex end) { return tree.up[end] / 2 == edge; }))
      others.push_back(edge);
  }
  std::ranges::stable_sort(others, std::greater{}, [&](std::uint32_t edge) {
    const auto [a, b] = ends_of(edge);
    return tree.depths[a] + tree.depths[b];
  });
  const std::vector<bool> in_dual_tree = spanning_forest(surface.face_count(), surface.face_of, others);
  std::uint8_t bit = 1;
  for (const std::uint32_t edge : others) {
    if (in_dual_tree[edge]) continue;
    surface.loops[edge] = bit;
    for (Vertex vertex : ends_of(edge)) {
      for (; tree.up[vertex] != kNoDart; vertex = surface.graph.head(tree.up[vertex]))
        surface.loops[tree.up[vertex] / 2] ^= bit;
    }
    bit *= 2;
  }
}

}  // namespace

Surface::Surface(DartGraph given, const Embedding& next) : graph(std::move(given)), tails(graph.tails()) {
  std::vector<bool> seen(next.size());
  std::vector<Dart> rim;
  for (Dart first = 0; first < next.size(); ++first) {
    rim.clear();
    for (Dart dart = first; !seen[dart]; dart = next[dart]) seen[rim.emplace_back(dart)] = true;
    if (!rim.empty()) add_face(*this, rim);
  }
  face_of.resize(darts.size());
  for (std::uint32_t face = 0; face < face_count(); ++face) {
    for (const Dart dart : darts_of(face)) face_of[dart] = face;
  }
  const SpanningTree tree = graph.tree_from(0);
  orient(*this, tree);
  loops.resize(edge_count());
  if (is_torus()) find_loops(*this, tree);
}

}  // namespace bmc::planar
