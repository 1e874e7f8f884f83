// Ways to order a graph that decimation cannot reduce. None is best everywhere; portfolio.hpp tries them all.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/graph/elimination_tree.hpp"

namespace bmc::plan {

struct Order {
  std::vector<Vertex> vertices;
  std::uint32_t width = 0;
  double work = 0;  // joint states summed over all steps
};

// Always removes the vertex that adds the fewest edges; seeds other than 0 break ties at random.
// Gives up when every vertex has more than `max_width` neighbours. Adds the lookups it made to `effort`.
std::optional<Order> min_fill(const Graph& graph, std::uint32_t max_width, std::uint64_t seed,
                              double& effort);

// Grows one connected region, keeping its frontier short. The frontier is each step's set of neighbours.
Order by_frontier(const Graph& graph, std::uint64_t seed);

// Splits the graph at a short frontier, orders both sides likewise, and puts the frontier last.
std::vector<Vertex> nested_dissection(const Graph& graph, std::uint64_t seed);

// By ascending number of neighbours at the start.
std::vector<Vertex> by_degree(const Graph& graph);

// Approximate minimum degree. It adds no edges, so unlike min_fill it can order wide graphs.
std::vector<Vertex> min_degree(const Graph& graph);

// The width and work of a given order, unless it is wider than `max_width`.
std::optional<Order> measure(const Graph& graph, std::vector<Vertex> vertices,
                             std::uint32_t max_width = kNone);

}  // namespace bmc::plan
