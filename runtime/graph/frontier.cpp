#include <algorithm>
#include <numeric>
#include <queue>
#include <random>
#include <tuple>

#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {
namespace {

class GrowingRegion {
 public:
  GrowingRegion(const Graph& graph, std::uint64_t seed)
      : graph_(graph), seed_(seed), random_(seed), states_(graph.size()), ties_(graph.size()) {
    for (const auto& list : graph) unreached_neighbours_.push_back(list.size());
  }

  Order run() {
    Order order;
    for (const Vertex start : starts()) {
      if (states_[start] == State::Unreached) reach(start);
      while (frontier_ > 0) {
        const Vertex vertex = std::get<2>(queue_.top());
        queue_.pop();
        if (states_[vertex] == State::Removed) continue;
        states_[vertex] = State::Removed;
        --frontier_;
        for (const Vertex neighbour : graph_[vertex]) {
          if (states_[neighbour] == State::Unreached) reach(neighbour);
        }
        order.vertices.push_back(vertex);
        order.count_step(frontier_);
      }
      queue_ = {};  // what is left is stale
    }
    return order;
  }

 private:
  enum class State : std::uint8_t { Unreached, Frontier, Removed };

  // Vertices of low degree tend to be corners, where a region starts best.
  std::vector<Vertex> starts() {
    std::vector<Vertex> all(graph_.size());
    std::iota(all.begin(), all.end(), 0);
    if (seed_ > 0)
      std::ranges::rotate(all, all.begin() + static_cast<std::ptrdiff_t>(random_() % all.size()));
    if (seed_ % 4 != 3)
      std::ranges::stable_sort(all, {}, [&](Vertex vertex) { return graph_[vertex].size(); });
    return all;
  }

  // Ties go to the oldest vertex of the frontier, to the newest, or at random.
  std::uint64_t next_tie() {
    ++clock_;
    if (seed_ % 3 == 0) return clock_;
    return seed_ % 3 == 1 ? ~clock_ : random_();
  }

  void reach(Vertex vertex) {
    states_[vertex] = State::Frontier;
    ties_[vertex] = next_tie();
    ++frontier_;
    enqueue(vertex);
    for (const Vertex neighbour : graph_[vertex]) {
      --unreached_neighbours_[neighbour];
      if (states_[neighbour] == State::Frontier) enqueue(neighbour);
    }
  }

  void enqueue(Vertex vertex) { queue_.emplace(unreached_neighbours_[vertex], ties_[vertex], vertex); }

  using Entry = std::tuple<std::uint32_t, std::uint64_t, Vertex>;

  const Graph& graph_;
  std::uint64_t seed_;
  std::mt19937_64 random_;
  std::vector<State> states_;
  std::vector<std::uint64_t> ties_;
  std::vector<std::uint32_t> unreached_neighbours_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  std::uint32_t frontier_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace

Order by_frontier(const Graph& graph, std::uint64_t seed) {
  return GrowingRegion(graph, seed).run();
}

}  // namespace bmc::plan
