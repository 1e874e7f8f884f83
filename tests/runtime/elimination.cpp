// The elimination tree and graph, against fill-in on a plain matrix.
#include <numeric>

#include "runtime/graph/elimination_graph.hpp"
#include "runtime/graph/elimination_tree.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

// For each step, the later steps that it touches at its turn.
Graph filled(const Graph& graph, const std::vector<Vertex>& order) {
  std::vector joined(graph.size(), std::vector<bool>(graph.size()));
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Vertex other : graph[vertex]) joined[vertex][other] = true;
  }
  Graph later(order.size());
  for (Vertex step = 0; step < order.size(); ++step) {
    for (Vertex other = step + 1; other < order.size(); ++other) {
      if (joined[order[step]][order[other]]) later[step].push_back(other);
    }
    for (const Vertex a : later[step]) {
      for (const Vertex b : later[step]) joined[order[a]][order[b]] = true;
    }
  }
  return later;
}

Graph lists_of(const EliminationTree& tree, std::size_t steps) {
  Graph lists;
  for (std::size_t step = 0; step < steps; ++step)
    lists.emplace_back(tree.neighbours(step).begin(), tree.neighbours(step).end());
  return lists;
}

}  // namespace

TEST_CASE("the tree and the graph both find the true fill-in") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    Graph graph(1 + random.below(30));
    std::vector<Vertex> order(graph.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t step = 1; step < order.size(); ++step)
      std::swap(order[step], order[random.below(step + 1)]);
    const double density = random.uniform(0, 0.3);
    for (Vertex a = 0; a < graph.size(); ++a) {
      for (Vertex b = 0; b < a; ++b) {
        if (!random.chance(density)) continue;
        graph[a].push_back(b);
        graph[b].push_back(a);
      }
    }
    CAPTURE(seed);
    const Graph expected = filled(graph, order);
    EliminationGraph shrinking(graph);
    for (std::size_t step = 0; step < order.size(); ++step) {
      shrinking.eliminate(order[step], [](Vertex /*a*/, Vertex /*b*/) {});
      REQUIRE(shrinking.neighbours(order[step]).size() == expected[step].size());
    }

    order.resize(order.size() - random.below((order.size() / 2) + 1));  // as when units are clamped
    REQUIRE(lists_of(EliminationTree(OrderedGraph(graph, graph.size(), order)), order.size()) ==
            filled(graph, order));
  }
}

}  // namespace bmc::test
