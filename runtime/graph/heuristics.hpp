// Ways to order a graph that decimation cannot reduce. None is best everywhere; portfolio.hpp tries them all.
// Effort is a count of operations, weighted so that one is about a nanosecond.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/graph/elimination_tree.hpp"
#include "runtime/support/random.hpp"

namespace bmc::plan {

struct Order {
  std::vector<Vertex> vertices;
  std::uint32_t width = 0;
  double work = 0;  // joint states summed over all steps

  void count_step(std::uint32_t step_width) {
    width = std::max(width, step_width);
    work += step_work(step_width);
  }

  // Memory doubles with each step of width, so a narrower order may do somewhat more work.
  [[nodiscard]] double cost() const { return std::log2(work) + (0.5 * width); }
};

// Always removes the vertex that adds the fewest edges; seeds other than 0 break ties at random.
// Gives up when every vertex has more than `max_width` neighbours. Adds to `effort`, counting in lookups.
std::optional<Order> min_fill(const Graph& graph, std::uint32_t max_width, std::uint64_t seed,
                              double& effort);

// Grows one connected region, keeping its frontier short. The frontier is each step's set of neighbours.
Order by_frontier(const Graph& graph, std::uint64_t seed);

// A small set of vertices, unless it has more than `max_size`, that cuts the component of `start` into large
// parts. It is the least cut between the two ends of a random direction through the graph.
std::optional<std::vector<Vertex>> separator(const Graph& graph, Vertex start, std::uint32_t max_size,
                                             RandomStream& random, double& effort);

// Puts a separator last, and moves it outwards through each part that it leaves, keeping it short. Gives up
// beyond `max_width`, or once `effort` has passed `most_effort`.
std::optional<Order> by_dissection(const Graph& graph, std::uint32_t max_width, std::uint64_t seed,
                                   double most_effort, double& effort);

// The best order met while annealing the tree of `start` for the given effort. The graph must have an edge.
Order annealed(const Graph& graph, const Order& start, double effort, std::uint64_t seed);

// By ascending number of neighbours at the start.
std::vector<Vertex> by_degree(const Graph& graph);

// Approximate minimum degree. It adds no edges, so unlike min_fill it can order wide graphs.
std::vector<Vertex> min_degree(const Graph& graph);

// Each edge counts twice.
double link_count(const Graph& graph);

// The width and work of a given order, unless it is wider than `max_width`.
std::optional<Order> measure(const Graph& graph, std::vector<Vertex> vertices,
                             std::uint32_t max_width = kNone);

}  // namespace bmc::plan
