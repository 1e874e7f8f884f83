#include <bit>

#include "compiler/plan/phases.hpp"
#include "runtime/graph/decimate.hpp"
#include "runtime/graph/portfolio.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

// Searches all orders that keep the last vertex. What a vertex touches depends only on the set removed before
// it.
bool some_order_decimates(const Graph& graph) {
  const std::size_t units = graph.size() - 1;
  std::vector<unsigned> around(graph.size());
  for (std::size_t vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Vertex neighbour : graph[vertex]) around[vertex] |= 1U << neighbour;
  }
  std::vector<bool> reachable(std::size_t{1} << units);
  reachable[0] = true;
  for (unsigned removed = 0; removed < reachable.size(); ++removed) {
    for (unsigned vertex = 0; reachable[removed] && vertex < units; ++vertex) {
      unsigned touched = around[vertex];
      for (unsigned crossed = 0, next = 0; (next = touched & removed & ~crossed) != 0;
           crossed |= next & -next) {
        touched |= around[std::countr_zero(next)];
      }
      if (std::popcount(touched & ~removed & ~(1U << vertex)) <= 3) reachable[removed | 1U << vertex] = true;
    }
  }
  return reachable.back();
}

// Degrees near 3 are where the verdict is hard.
Graph random_graph(Random& random) {
  Graph graph(5 + random.below(8));
  const std::size_t most = random.chance(0.5) ? 3 : 5;
  const bool bipartite = random.chance(0.4);
  for (std::size_t tries = graph.size() * (most == 3 ? 30 : 2 + random.below(4)); tries > 0; --tries) {
    const std::size_t a = random.below(graph.size());
    const std::size_t b = random.below(graph.size());
    if (a == b || (bipartite && a % 2 == b % 2) || std::ranges::count(graph[a], b) > 0) continue;
    if (std::max(graph[a].size(), graph[b].size()) >= most && random.chance(0.99)) continue;
    graph[a].push_back(b);
    graph[b].push_back(a);
  }
  return graph;
}

std::string grid(int rows, int columns, bool torus) {
  return fmt::format(
      "const R = {0}; const C = {1}; output s[R][C]\n"
      "for i in 0..R {{ for j in {2}..C {{ s[i][(j - 1) % C] -- s[i][j] }} }}\n"
      "for i in {2}..R {{ for j in 0..C {{ s[(i - 1) % R][j] -- s[i][j] }} }}",
      rows, columns, torus ? 0 : 1);
}

}  // namespace

TEST_CASE("the verdict agrees with exhaustive search over orders") {
  Random random(1);
  int accepted = 0;
  constexpr int kGraphs = 4000;
  for (int round = 0; round < kGraphs; ++round) {
    const Graph graph = random_graph(random);
    CAPTURE(graph);
    plan::Decimation result = plan::decimate(graph);
    REQUIRE(result.core.empty() == some_order_decimates(graph));
    REQUIRE(result.order.size() + result.core.size() == graph.size() - 1);
    if (!result.core.empty()) continue;
    ++accepted;
    result.order.push_back(graph.size() - 1);
    REQUIRE(plan::measure(graph, result.order, 3).has_value());
  }
  CHECK(accepted > kGraphs / 10);
  CHECK(accepted < kGraphs * 9 / 10);
}

TEST_CASE("what touches the bias decides the verdict") {
  const auto [source, expected] = GENERATE(table<std::string, bool>({
      {"output s[4]; s -- s", false},
      {"output s[4]; s -- s; bias s[0] = 0 fixed", true},
      {"output s[4]; s -- s; bias s[0] = 0", false},
      {"units binary; output s[4]; s -- s; bias s = 0 fixed", false},
      {"input x; output s[4]; s -- s; bias s = 0 fixed; x -- s[0..3]", true},
      {"input x; output s[4]; s -- s; bias s = 0 fixed; x -- s", false},
      {"input x; output s[4]; s -- s; bias s = 0 fixed; x -- s = 0 fixed", true},
      {"output a[3], b[3]; a -- b; bias {a, b} = 0 fixed", true},
      {"input x[9]; output s[3]; {x, s} -- {x, s}", true},
      {"objective joint; input x[9]; output s[3]; {x, s} -- {x, s}", false},
  }));
  CAPTURE(source);
  CHECK(plan::decimatable(plan::plan_phases(parse(source))) == expected);
}

TEST_CASE("orders are as narrow as is known to be possible") {
  const auto [source, width] = GENERATE(table<std::string, unsigned>({
      {"output s[127]; for i in 1..127 { s[i] -- s[(i - 1) // 2] }", 1},
      {grid(2, 50, false), 2},
      {grid(10, 10, false), 10},
      {grid(20, 20, false), 20},
      {grid(10, 10, true), 20},
      {grid(100, 8, true), 16},
      {"output v[20]; hidden h[40]; v -- h", 20},
      {"output v[100]; hidden h[50]; v -- h", 50},
      {"hidden h[200]; output v[300]; v -- h", 200},
      {"output v[200]; hidden h[60], g[300], f[70]; v -- h; h -- g; g -- f", 130},
      {"output s[31][30]; for i in 1..31 { s[i] -- s[(i - 1) // 2] }", 59},
      {grid(130, 130, false), 130},
  }));
  CAPTURE(source);
  CHECK(plan::width_of(plan::plan_phases(parse(source))) <= width);
}

}  // namespace bmc::test
