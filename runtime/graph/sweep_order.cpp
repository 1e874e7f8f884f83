#include "runtime/graph/sweep_order.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "runtime/graph/distances.hpp"
#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {
namespace {

constexpr std::size_t kLongestFrontier = 63;
constexpr double kMostTries = 64;
constexpr double kLinksInAllTries = 2e6;

// A direction through the graph: the difference of the distances from two vertices at its rim.
std::vector<int> random_leaning(const Graph& graph, RandomStream& random) {
  const auto from_rim = [&] {
    std::vector<int> distances = distances_from(graph, random.below(graph.size()));
    std::ranges::replace(distances, static_cast<int>(graph.size()), 0);
    return distances_from(graph, std::ranges::max_element(distances) - distances.begin());
  };
  std::vector<int> leaning = from_rim();
  std::ranges::transform(leaning, from_rim(), leaning.begin(), std::minus{});
  return leaning;
}

// Always sets the vertex with the most neighbours behind it, and of those the first along the leaning.
std::optional<SweepOrder> sweep_along(const Graph& graph, const std::vector<int>& leaning) {
  std::vector<int> behind(graph.size());
  const auto ahead = [&](Vertex vertex) { return static_cast<int>(graph[vertex].size()) - behind[vertex]; };
  const auto rank = [&](Vertex vertex) { return std::tuple(-behind[vertex], leaning[vertex], vertex); };
  std::set<std::tuple<int, int, Vertex>> waiting;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) waiting.insert(rank(vertex));
  SweepOrder order;
  std::size_t reached = 0;  // the frontier of a sweep that comes the other way
  for (std::vector<Vertex> frontier; !waiting.empty();) {
    const Vertex next = std::get<2>(waiting.extract(waiting.begin()).value());
    if (behind[next] > 0) --reached;
    for (const Vertex neighbour : graph[next]) {
      const bool waits = waiting.erase(rank(neighbour)) > 0;
      if (waits && behind[neighbour] == 0) ++reached;
      ++behind[neighbour];
      if (waits) waiting.insert(rank(neighbour));
    }
    order.vertices.push_back(next);
    frontier.push_back(next);
    std::erase_if(frontier, [&](Vertex vertex) { return ahead(vertex) == 0; });
    if (std::max(frontier.size(), reached) > kLongestFrontier) return std::nullopt;
    order.states += std::accumulate(frontier.begin(), frontier.end(), 1.0, [&](double states, Vertex vertex) {
      return states * (1 + (ahead(vertex) / static_cast<double>(std::max(ahead(vertex), behind[vertex]))));
    });
  }
  return order;
}

}  // namespace

std::optional<SweepOrder> sweep_order(const Graph& graph) {
  if (graph.empty()) return SweepOrder{};
  RandomStream random(0);
  std::optional<SweepOrder> best;
  const double size = link_count(graph) + static_cast<double>(graph.size());
  for (auto tries = static_cast<int>(std::clamp(kLinksInAllTries / size, 1.0, kMostTries)); tries > 0;
       --tries) {
    std::optional<SweepOrder> order = sweep_along(graph, random_leaning(graph, random));
    if (order && (!best || order->states < best->states)) best = std::move(order);
  }
  return best;
}

}  // namespace bmc::plan
