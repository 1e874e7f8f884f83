// Decides decimatability: whether the graph, with the bias as one more vertex, has treewidth at most 3.
//
// Removing any vertex of three neighbours can spoil a decimatable graph. The rules of Arnborg and
// Proskurowski ("Characterization and recognition of partial 3-trees") never do, and one of them always
// applies while the graph is decimatable.
#pragma once

#include "runtime/graph/graph.hpp"

namespace bmc::plan {

struct Decimation {
  std::vector<Vertex> order;       // without the bias
  std::vector<Vertex> core;        // what no rule removes, ascending and without the bias
  Graph core_graph;                // over positions in `core`, with the edges that the removals added
  std::vector<bool> touches_bias;  // likewise
};

// The bias is the graph's last vertex. Those that are `pinned`, which may be empty, stay in the core.
Decimation decimate(Graph graph, std::vector<bool> pinned = {});

}  // namespace bmc::plan
