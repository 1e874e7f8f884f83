#include <queue>
#include <random>
#include <tuple>

#include "runtime/graph/elimination_graph.hpp"
#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {
namespace {

class MinFill {
 public:
  MinFill(const Graph& graph, std::uint32_t max_width, std::uint64_t seed, double& effort)
      : graph_(graph),
        max_width_(max_width),
        seed_(seed),
        random_(seed),
        fills_(graph.size()),
        effort_(effort) {}

  std::optional<Order> run() {
    for (Vertex vertex = 0; vertex < graph_.size(); ++vertex) recount(vertex);
    Order order;
    while (!queue_.empty()) {
      const auto [fill, tie, vertex] = queue_.top();
      queue_.pop();
      if (graph_.removed(vertex) || graph_.degree(vertex) > max_width_ || fill != fills_[vertex]) continue;
      order.vertices.push_back(vertex);
      order.count_step(graph_.degree(vertex));
      graph_.eliminate(vertex, [&](Vertex a, Vertex b) { credit_common_neighbours(a, b); });
      for (const Vertex neighbour : graph_.neighbours(vertex)) recount(neighbour);
    }
    if (order.vertices.size() < graph_.size()) return std::nullopt;
    return order;
  }

 private:
  void enqueue(Vertex vertex) {
    queue_.emplace(fills_[vertex], seed_ == 0 ? graph_.degree(vertex) : random_(), vertex);
  }

  void recount(Vertex vertex) {
    if (graph_.degree(vertex) > max_width_) return;
    const auto around = graph_.neighbours(vertex);
    fills_[vertex] = 0;
    for (std::size_t i = 0; i < around.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) fills_[vertex] += graph_.adjacent(around[i], around[j]) ? 0 : 1;
    }
    effort_ += 10 + (0.5 * static_cast<double>(around.size() * around.size()));
    enqueue(vertex);
  }

  void credit_common_neighbours(Vertex a, Vertex b) {
    if (graph_.degree(a) > graph_.degree(b)) std::swap(a, b);
    for (const Vertex common : graph_.neighbours(a)) {
      if (common == b || graph_.degree(common) > max_width_ || !graph_.adjacent(common, b)) continue;
      --fills_[common];
      enqueue(common);
    }
    effort_ += 10.0 * graph_.degree(a);
  }

  using Entry = std::tuple<int, std::uint64_t, Vertex>;

  EliminationGraph graph_;
  std::uint32_t max_width_;
  std::uint64_t seed_;
  std::mt19937_64 random_;
  std::vector<int> fills_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  double& effort_;
};

}  // namespace

std::optional<Order> min_fill(const Graph& graph, std::uint32_t max_width, std::uint64_t seed,
                              double& effort) {
  return MinFill(graph, max_width, seed, effort).run();
}

}  // namespace bmc::plan
