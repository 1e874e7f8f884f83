// A face is frustrated if it has an odd number of negative couplings, and then an odd number of its edges
// must be broken. The lightest such set is a perfect matching (Bieche, Maynard, Rammal and Uhry).
#include <cmath>
#include <numeric>

#include "runtime/graph/lemon.hpp"
#include "runtime/solve/planar/spins.hpp"
// After the headers above.
#include <lemon/matching.h>

namespace bmc::planar {

Signs best_bonds(const Spins& spins) {
  using lemon::SmartGraph;
  const Surface& surface = spins.surface;
  std::vector<Vertex> ends(surface.darts.size());
  std::iota(ends.begin(), ends.end(), 0);
  Vertex nodes = ends.size();
  for (std::uint32_t face = 0; face < surface.face_count(); ++face) {
    std::vector<Vertex> clique(surface.darts_of(face).begin(), surface.darts_of(face).end());
    if (std::ranges::count_if(clique, [&](Dart dart) { return spins.couplings[dart / 2] >= 0; }) % 2 != 0)
      clique.push_back(nodes++);
    for (std::size_t a = 0; a < clique.size(); ++a)
      for (std::size_t b = 0; b < a; ++b) ends.insert(ends.end(), {clique[a], clique[b]});
  }
  SmartGraph graph;
  fill(graph, nodes, ends);
  SmartGraph::EdgeMap<long long> weights(graph, 0);
  double total = 0;
  for (double c : spins.couplings) total += std::abs(c);
  for (std::size_t e = 0; e < surface.edge_count(); ++e)
    weights[graph.edgeFromId(e)] = -std::llround(std::abs(spins.couplings[e]) / total * 0x1p57);
  lemon::MaxWeightedPerfectMatching matching(graph, weights);
  matching.run();
  Signs bonds;
  for (std::size_t e = 0; e < surface.edge_count(); ++e)
    bonds.push_back(matching.matching(graph.edgeFromId(e)) == (spins.couplings[e] < 0) ? 1 : -1);
  return bonds;
}

}  // namespace bmc::planar
