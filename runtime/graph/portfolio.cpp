#include "runtime/graph/portfolio.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::plan {
namespace {

constexpr std::uint64_t kLeastRounds = 6;
constexpr std::uint64_t kMostRounds = 2000;
constexpr double kEffortForFree = 2e6;    // lookups, some milliseconds
constexpr double kEffortPerState = 0.02;  // a lookup costs several joint states
constexpr double kMostEffort = 1e8;

// Min-degree takes time with the square of the width, and min-fill seldom halves the width that it finds.
constexpr std::uint32_t kWidestForMinDegree = 5000;
constexpr std::uint32_t kFarTooWide = 3 * kWidestSearched;

// Memory doubles with each step of width, so a narrower order may do somewhat more work.
double cost(const Order& order) {
  return std::log2(order.work) + (0.5 * order.width);
}

void keep_cheaper(Order& best, std::optional<Order> order) {
  if (order && cost(*order) < cost(best)) best = std::move(*order);
}

// Improves on `best` in rounds, for as long as that may pay.
Order search(const Graph& graph, Order best, bool with_min_fill) {
  const auto consider = [&](std::optional<Order> order) { keep_cheaper(best, std::move(order)); };
  const auto widest_useful = [&] { return std::min(best.width + 2, kWidestSearched); };
  double links = 0;
  for (const auto& list : graph) links += static_cast<double>(list.size());
  double effort = 0;
  for (std::uint64_t round = 0; round < kMostRounds; ++round) {
    if (with_min_fill) consider(min_fill(graph, widest_useful(), round, effort));
    if (best.width <= kWidestSearched) consider(min_fill(graph, best.width - 1, round, effort));
    for (std::uint64_t tie_rule = 1; tie_rule <= 3; ++tie_rule)
      consider(by_frontier(graph, (3 * round) + tie_rule));
    effort += 20 * links;
    if (round % 4 == 1) {
      consider(measure(graph, nested_dissection(graph, round / 4), best.width + 2));
      effort += 10 * links * std::log2(links + 1);
    }
    const bool hopeless = best.width > kWidestSearched;
    const double allowed =
        kEffortForFree + (hopeless ? 0 : std::min(kEffortPerState * best.work, kMostEffort));
    if (effort > allowed || (round >= kLeastRounds && effort > best.work)) break;
  }
  return best;
}

}  // namespace

std::optional<Order> measure(const Graph& graph, std::vector<Vertex> vertices, std::uint32_t max_width) {
  Order order{std::move(vertices)};
  for (const std::uint32_t width : OrderedGraph(graph, graph.size(), order.vertices).widths()) {
    if (width > max_width) return std::nullopt;
    order.width = std::max(order.width, width);
    order.work += step_work(width);
  }
  return order;
}

Order best_order(const Graph& graph, std::optional<std::vector<Vertex>> known) {
  if (graph.empty()) return {};
  Order start = by_frontier(graph, 0);
  if (known) keep_cheaper(start, measure(graph, std::move(*known)));
  if (start.width <= kWidestSearched) return search(graph, std::move(start), true);

  Order best = start;
  keep_cheaper(best, measure(graph, by_degree(graph)));
  const bool gauged = best.width <= kWidestForMinDegree;
  if (gauged) keep_cheaper(best, measure(graph, min_degree(graph)));
  Order searched = search(graph, std::move(start), !gauged || best.width < kFarTooWide);
  keep_cheaper(searched, std::move(best));
  return searched;
}

}  // namespace bmc::plan
