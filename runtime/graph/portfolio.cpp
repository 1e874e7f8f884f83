#include "runtime/graph/portfolio.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::plan {
namespace {

// A kernel takes about 0.3 ns for a joint state, and an order is worth the time of a few runs.
constexpr double kEffortPerState = 0.6;
constexpr double kMostEffort = 2e9;
// A small job may have more for each state, up to a time that is short beside that of compiling.
constexpr double kEffortForFree = 1.5e7;
constexpr double kFreeEffortPerState = 20;

constexpr double kEffortPerLookup = 8;
constexpr double kFrontierEffortPerLink = 50;
constexpr double kFirstRoundEffortPerLink = 1000;
constexpr double kLeastGain = 0.05;  // in cost, that earns the search more patience

// Min-degree takes time with the square of the width, and min-fill seldom halves the width that it finds.
constexpr std::uint32_t kWidestForMinDegree = 5000;
constexpr std::uint32_t kFarTooWide = 3 * kWidestSearched;

class Search {
 public:
  explicit Search(const Graph& graph)
      : graph_(graph), links_(link_count(graph)), best_(by_frontier(graph, 0)) {}

  void consider(std::optional<Order> order) {
    if (order && order->cost() < best_.cost()) best_ = std::move(*order);
  }

  // Each round builds new orders and then anneals, and takes twice the effort of the one before. The search
  // ends early if the last gain is long past.
  Order run() && {
    if (best_.width > kWidestSearched && !gauge()) return std::move(best_);
    double share = std::min(kFirstRoundEffortPerLink * links_, kEffortForFree);
    double patience = 0;
    for (int round = 0; round == 0 || effort_ < std::min(allowed(), patience + (allowed() / 4)); ++round) {
      const double cost_before = best_.cost();
      build(round, share);
      const double left = allowed() - effort_;
      anneal(round, left < 8 * share ? left : 3 * share);
      if (best_.cost() < cost_before - kLeastGain) patience = 4 * effort_;
      patience = std::max(patience, kEffortForFree);
      share *= 2;
    }
    return std::move(best_);
  }

 private:
  [[nodiscard]] double allowed() const {
    if (best_.width > kWidestSearched) return kEffortForFree;
    return std::min(kFreeEffortPerState * best_.work, kEffortForFree) +
           std::min(kEffortPerState * best_.work, kMostEffort);
  }

  [[nodiscard]] std::uint32_t widest_useful() const { return std::min(best_.width + 2, kWidestSearched); }

  // Tries the heuristics that are quick at any width. Returns whether a search could come within reach.
  bool gauge() {
    consider(measure(graph_, by_degree(graph_)));
    if (best_.width > kWidestForMinDegree) return !has_hopeless_part(graph_);
    consider(measure(graph_, min_degree(graph_)));
    return best_.width < kFarTooWide;
  }

  void build(int round, double effort) {
    double lookups = 0;
    consider(min_fill(graph_, widest_useful(), round, lookups));
    if (best_.width <= kWidestSearched) consider(min_fill(graph_, best_.width - 1, round, lookups));
    effort_ += kEffortPerLookup * lookups;
    const double until = effort_ + effort;
    do {
      for (int tie_rule = 0; tie_rule < 3; ++tie_rule) {
        consider(by_frontier(graph_, ++seed_));
        effort_ += kFrontierEffortPerLink * links_;
        // A dissection walks the whole graph again each time that its border has moved on.
        const double walks = static_cast<double>(graph_.size()) / (best_.width + 1);
        if (walks * links_ < allowed())
          consider(by_dissection(graph_, widest_useful(), seed_, effort_ + allowed(), effort_));
      }
    } while (effort_ < std::min(until, allowed()));
  }

  // An anneal of few sweeps only undoes a good order, and a sweep takes time with the square of the size.
  void anneal(int round, double effort) {
    const auto size = static_cast<double>(graph_.size());
    if (best_.width > kWidestSearched || effort < size * (2000 + (2 * size))) return;
    consider(annealed(graph_, best_, effort, round));
    effort_ += effort;
  }

  const Graph& graph_;
  double links_;
  Order best_;
  double effort_ = 0;
  std::uint64_t seed_ = 0;
};

}  // namespace

double link_count(const Graph& graph) {
  double links = 0;
  for (const auto& list : graph) links += static_cast<double>(list.size());
  return links;
}

std::optional<Order> measure(const Graph& graph, std::vector<Vertex> vertices, std::uint32_t max_width) {
  Order order{std::move(vertices)};
  for (const std::uint32_t width : OrderedGraph(graph, graph.size(), order.vertices).widths()) {
    if (width > max_width) return std::nullopt;
    order.count_step(width);
  }
  return order;
}

// No graph is narrower than a part of it. The parts grow slowly, so that none is too wide for min-degree.
bool has_hopeless_part(const Graph& graph) {
  const std::vector<Vertex> region = by_frontier(graph, 0).vertices;
  for (std::size_t size = std::size_t{2} * kFarTooWide; size < region.size(); size += size / 2) {
    const Graph part = OrderedGraph(graph, graph.size(), std::span(region).first(size)).lists();
    if (!measure(part, min_degree(part), kFarTooWide - 1)) return true;
  }
  return false;
}

Order best_order(const Graph& graph, std::optional<std::vector<Vertex>> known) {
  if (link_count(graph) == 0) return *measure(graph, by_degree(graph));
  Search search(graph);
  if (known) search.consider(measure(graph, std::move(*known)));
  return std::move(search).run();
}

// Each vertex becomes a clique of twins, one for each bit of its state. Once one twin is gone the others add
// no edge, so a vertex takes the turn of its first.
Order best_order(const Graph& graph, std::span<const std::uint8_t> states,
                 std::optional<std::vector<Vertex>> known) {
  std::vector<Vertex> original;
  std::vector<Vertex> first_twin{0};
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    original.insert(original.end(), std::max(1L, std::lround(std::log2(states[vertex]))), vertex);
    first_twin.push_back(original.size());
  }
  if (original.size() == graph.size()) return best_order(graph, std::move(known));
  const auto twins_of = [&](std::span<const Vertex> vertices) {
    std::vector<Vertex> twins;
    for (const Vertex vertex : vertices) {
      for (Vertex twin = first_twin[vertex]; twin < first_twin[vertex + 1]; ++twin) twins.push_back(twin);
    }
    return twins;
  };
  Graph expanded(original.size());
  for (Vertex twin = 0; twin < expanded.size(); ++twin) {
    std::vector<Vertex> around = graph[original[twin]];
    around.push_back(original[twin]);
    std::erase(expanded[twin] = twins_of(around), twin);
  }
  const Order of_twins = best_order(expanded, known ? std::optional(twins_of(*known)) : std::nullopt);
  std::vector<Vertex> vertices;
  std::vector<bool> taken(graph.size());
  for (const Vertex twin : of_twins.vertices) {
    if (!taken[original[twin]]) vertices.push_back(original[twin]);
    taken[original[twin]] = true;
  }
  Order order = measure(graph, std::move(vertices)).value();
  order.work = of_twins.work;
  return order;
}

}  // namespace bmc::plan
