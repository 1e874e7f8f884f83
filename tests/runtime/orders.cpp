#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "runtime/graph/portfolio.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

void join(Graph& graph, Vertex a, Vertex b) {
  if (a == b || std::ranges::count(graph[a], b) > 0) return;
  graph[a].push_back(b);
  graph[b].push_back(a);
}

std::vector<Vertex> shuffled(std::size_t size, Random& random) {
  std::vector<Vertex> all(size);
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t left = size; left > 1; --left) std::swap(all[left - 1], all[random.below(left)]);
  return all;
}

// It may be in several pieces, and have lone vertices.
Graph random_graph(std::size_t size, Random& random) {
  Graph graph(size);
  for (std::size_t edges = random.below(3 * size); edges > 0; --edges)
    join(graph, random.below(size), random.below(size));
  join(graph, 0, 1);
  return graph;
}

Graph shuffled_chimera(std::size_t side, Random& random) {
  Graph graph(8 * side * side);
  const std::vector<Vertex> name = shuffled(graph.size(), random);
  for (std::size_t cell = 0; cell < side * side; ++cell) {
    for (std::size_t unit = 8 * cell; unit < (8 * cell) + 4; ++unit) {
      for (std::size_t other = 4; other < 8; ++other) join(graph, name[unit], name[(8 * cell) + other]);
      if (cell >= side) join(graph, name[unit], name[unit - (8 * side)]);
      if (cell % side > 0) join(graph, name[unit + 4], name[unit - 4]);
    }
  }
  return graph;
}

// Plays the order out on sets of neighbours.
void check_order(const Graph& graph, const plan::Order& order) {
  REQUIRE(order.vertices.size() == graph.size());
  REQUIRE(std::set(order.vertices.begin(), order.vertices.end()).size() == graph.size());
  std::vector<std::set<Vertex>> around;
  for (const auto& list : graph) around.emplace_back(list.begin(), list.end());
  std::size_t width = 0;
  double work = 0;
  for (const Vertex vertex : order.vertices) {
    width = std::max(width, around[vertex].size());
    work += std::pow(2, around[vertex].size() + 1);
    for (const Vertex neighbour : around[vertex]) {
      around[neighbour].insert(around[vertex].begin(), around[vertex].end());
      around[neighbour].erase(vertex);
      around[neighbour].erase(neighbour);
    }
  }
  REQUIRE(order.width == width);
  REQUIRE(order.work == work);
}

}  // namespace

TEST_CASE("each way to order a graph tells its true width and work") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Graph graph = random_graph(2 + random.below(seed % 4 == 0 ? 90 : 20), random);
    double effort = 0;
    check_order(graph, plan::by_dissection(graph, kNone, seed, INFINITY, effort).value());
    const plan::Order start = plan::measure(graph, shuffled(graph.size(), random)).value();
    const plan::Order improved = plan::annealed(graph, start, 1e5, seed);
    check_order(graph, improved);
    REQUIRE(improved.cost() <= start.cost());
    check_order(graph, plan::best_order(graph));
  }
  check_order(Graph(3), plan::best_order(Graph(3)));
}

TEST_CASE("annealing finds the best of all orders of a small graph") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Graph graph = random_graph(6, random);
    std::vector<Vertex> order{0, 1, 2, 3, 4, 5};
    const plan::Order found = plan::annealed(graph, plan::measure(graph, order).value(), 1e6, seed);
    double least = INFINITY;
    for (bool more = true; more; more = std::ranges::next_permutation(order).found)
      least = std::min(least, plan::measure(graph, order).value().cost());
    REQUIRE(found.cost() == least);
  }
}

TEST_CASE("a separator is the waist between two cliques") {
  Graph graph(43);
  for (Vertex a = 0; a < graph.size(); ++a) {
    for (Vertex b = 0; b < a; ++b) {
      if (a >= 40 || a / 20 == b / 20) join(graph, a, b);
    }
  }
  RandomStream random(1);
  double effort = 0;
  const auto found = plan::separator(graph, 0, 3, random, effort);
  CHECK(found == std::vector<Vertex>{40, 41, 42});
  CHECK_FALSE(plan::separator(graph, 0, 2, random, effort));
}

TEST_CASE(
    "a part of a cubic lattice shows that it is hopeless, but none of a narrow graph with a long frontier") {
  constexpr Vertex kSide = 24;
  Graph cube(std::size_t{kSide} * kSide * kSide);
  for (Vertex vertex = 0; vertex < cube.size(); ++vertex) {
    for (const Vertex stride : {1U, kSide, kSide * kSide}) {
      if (vertex / stride % kSide > 0) join(cube, vertex, vertex - stride);
    }
  }
  CHECK(plan::has_hopeless_part(cube));

  // Each new vertex joins four of a clique of five, so the treewidth is 4.
  Random random(1);
  Graph narrow(10000);
  std::vector<std::array<Vertex, 5>> cliques{{0, 1, 2, 3, 4}};
  for (Vertex vertex = 5; vertex < narrow.size(); ++vertex) {
    std::array clique = cliques[random.below(cliques.size())];
    clique.at(random.below(clique.size())) = vertex;
    for (const Vertex other : cliques.emplace_back(clique)) join(narrow, vertex, other);
  }
  REQUIRE(plan::by_frontier(narrow, 0).width > 10 * plan::kWidestSearched);
  CHECK_FALSE(plan::has_hopeless_part(narrow));
}

TEST_CASE("Chimera graphs get their treewidth, however they are numbered") {
  const std::size_t side = GENERATE(4, 5, 8);
  Random random(side);
  for (std::size_t round = 0; round < (side == 4 ? 5 : 1); ++round) {
    const Graph graph = shuffled_chimera(side, random);
    const plan::Order order = plan::best_order(graph);
    CHECK(order.width <= (4 * side) + 1);
    if (side == 4) CHECK(plan::best_order(graph).vertices == order.vertices);
  }
}

}  // namespace bmc::test
