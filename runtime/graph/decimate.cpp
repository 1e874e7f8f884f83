#include "runtime/graph/decimate.hpp"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <optional>

#include "runtime/graph/elimination_graph.hpp"

namespace bmc::plan {
namespace {

using Triple = std::array<Vertex, 3>;

class Reducer {
 public:
  Reducer(EliminationGraph& graph, const std::vector<bool>& pinned)
      : graph_(graph), pinned_(pinned), bias_(graph.size() - 1) {}

  // The vertices removed, in order, possibly with the bias among them.
  std::vector<Vertex> run() {
    std::vector<Vertex> order;
    for (Vertex vertex = 0; vertex < graph_.size(); ++vertex) enqueue(vertex);
    while (const std::optional<Vertex> candidate = dequeue()) {
      if (const std::optional<Vertex> vertex = safe_removal_near(*candidate)) {
        remove(*vertex);
        order.push_back(*vertex);
      }
    }
    return order;
  }

 private:
  // Cheap steps go first, which keeps trees at width 1. The bias goes only when nothing else can.
  void enqueue(Vertex vertex) {
    if (graph_.removed(vertex) || graph_.degree(vertex) > 3 || pinned_[vertex]) return;
    queues_[rank(vertex)].push_back(vertex);
  }

  std::size_t rank(Vertex vertex) const {
    if (vertex == bias_) return queues_.size() - 1;
    return graph_.degree(vertex) - (!graph_.removed(bias_) && graph_.adjacent(vertex, bias_) ? 1 : 0);
  }

  std::optional<Vertex> dequeue() {
    for (std::size_t level = 0; level < queues_.size(); ++level) {
      for (std::deque<Vertex>& queue = queues_[level]; !queue.empty();) {
        const Vertex vertex = queue.front();
        queue.pop_front();
        // A vertex is queued again whenever it changes, so stale entries can be dropped.
        if (!graph_.removed(vertex) && graph_.degree(vertex) <= 3 && rank(vertex) == level) return vertex;
      }
    }
    return std::nullopt;
  }

  Triple triple_of(Vertex vertex) {
    Triple triple{};
    std::ranges::copy(graph_.neighbours(vertex), triple.begin());
    std::ranges::sort(triple);
    return triple;
  }

  std::optional<Vertex> safe_removal_near(Vertex vertex) {
    if (graph_.degree(vertex) < 3) return vertex;
    const Triple around = triple_of(vertex);
    const auto [a, b, c] = around;
    if (graph_.adjacent(a, b) || graph_.adjacent(a, c) || graph_.adjacent(b, c) ||
        has_buddy(vertex, around)) {
      return vertex;
    }
    if (is_cube_corner(vertex) && !pinned_[a]) return a;
    if (std::ranges::any_of(around, [&](Vertex corner) { return is_cube_corner(corner); })) return vertex;
    for (const auto& [x, y] : {std::pair{a, b}, {a, c}, {b, c}}) {
      waiting_for_edge_[EliminationGraph::ends(x, y)].push_back(vertex);
    }
    return std::nullopt;
  }

  // Whether another vertex has the same three neighbours.
  bool has_buddy(Vertex vertex, const Triple& around) {
    const Vertex other = std::exchange(seen_with_.try_emplace(around, vertex).first->second, vertex);
    return other != vertex && !graph_.removed(other) && graph_.degree(other) == 3 &&
           triple_of(other) == around;
  }

  // Whether the vertex has three neighbours, each joined to a different two of three further vertices.
  bool is_cube_corner(Vertex corner) {
    if (graph_.degree(corner) != 3) return false;
    const Triple around = triple_of(corner);
    std::vector<Vertex> beyond;
    for (const Vertex neighbour : around) {
      if (graph_.degree(neighbour) != 3) return false;
      for (const Vertex far : triple_of(neighbour)) {
        if (std::ranges::binary_search(around, far)) return false;
        if (far != corner) beyond.push_back(far);
      }
    }
    return std::ranges::all_of(beyond, [&](Vertex far) { return std::ranges::count(beyond, far) == 2; });
  }

  void remove(Vertex vertex) {
    std::vector<Vertex> affected;
    graph_.eliminate(vertex, [&](Vertex a, Vertex b) {
      const auto waiting = waiting_for_edge_.find(EliminationGraph::ends(a, b));
      if (waiting == waiting_for_edge_.end()) return;
      std::ranges::copy(waiting->second, std::back_inserter(affected));
      waiting_for_edge_.erase(waiting);
    });
    for (const Vertex neighbour : graph_.neighbours(vertex)) enqueue(neighbour);
    for (const Vertex other : affected) enqueue(other);
  }

  EliminationGraph& graph_;
  const std::vector<bool>& pinned_;
  Vertex bias_;
  std::array<std::deque<Vertex>, 5> queues_;
  boost::unordered_flat_map<EliminationGraph::Ends, std::vector<Vertex>> waiting_for_edge_;
  boost::unordered_flat_map<Triple, Vertex> seen_with_;
};

// An order with the same cliques that ends at the bias: maximum cardinality search on the filled graph,
// reversed (Tarjan and Yannakakis).
std::vector<Vertex> reroot_at_bias(EliminationGraph& graph) {
  Graph filled(graph.size());
  std::array<std::vector<Vertex>, 4> by_visited_neighbours;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    by_visited_neighbours[0].push_back(vertex);
    for (const Vertex neighbour : graph.neighbours(vertex)) {
      filled[vertex].push_back(neighbour);
      filled[neighbour].push_back(vertex);
    }
  }
  std::vector<std::uint32_t> visited_neighbours(graph.size());
  std::vector<bool> visited(graph.size());
  std::vector<Vertex> order;
  while (order.size() < graph.size()) {
    auto& best = *std::find_if(by_visited_neighbours.rbegin(), by_visited_neighbours.rend(),
                               [](const auto& bucket) { return !bucket.empty(); });
    const Vertex vertex = best.back();
    best.pop_back();
    if (visited[vertex]) continue;
    visited[vertex] = true;
    order.push_back(vertex);
    for (const Vertex neighbour : filled[vertex]) {
      if (!visited[neighbour]) by_visited_neighbours.at(++visited_neighbours[neighbour]).push_back(neighbour);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

Decimation decimate(Graph graph, std::vector<bool> pinned) {
  pinned.resize(graph.size());
  const auto bias = static_cast<Vertex>(graph.size() - 1);
  EliminationGraph shrinking(std::move(graph));
  Decimation result{.order = Reducer(shrinking, pinned).run()};
  if (result.order.size() == shrinking.size() && result.order.back() != bias)
    result.order = reroot_at_bias(shrinking);
  std::erase(result.order, bias);

  std::vector<Vertex> position(bias);
  for (Vertex vertex = 0; vertex < bias; ++vertex) {
    if (shrinking.removed(vertex)) continue;
    position[vertex] = result.core.size();
    result.core.push_back(vertex);
  }
  for (const Vertex vertex : result.core) {
    std::vector<Vertex>& list = result.core_graph.emplace_back();
    for (const Vertex neighbour : shrinking.neighbours(vertex)) {
      if (neighbour != bias) list.push_back(position[neighbour]);
    }
    result.touches_bias.push_back(list.size() < shrinking.degree(vertex));
  }
  return result;
}

}  // namespace bmc::plan
