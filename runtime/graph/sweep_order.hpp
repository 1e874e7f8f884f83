// An order for a sweep that sets one vertex after another. Its frontier is the vertices that are set but have
// a neighbour that is not.
#pragma once

#include <optional>

#include "runtime/graph/graph.hpp"

namespace bmc::plan {

struct SweepOrder {
  std::vector<Vertex> vertices;
  double states = 0;  // a rough guess at how many states of the frontier will survive, over all steps
};

// It seeks frontiers whose vertices have most of their neighbours behind them, since those vertices are then
// all but decided. Nothing if every order tried has a frontier of more than 63, forwards or backwards.
std::optional<SweepOrder> sweep_order(const Graph& graph);

}  // namespace bmc::plan
