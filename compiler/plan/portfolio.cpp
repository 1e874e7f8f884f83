#include "compiler/plan/portfolio.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::plan {
namespace {

constexpr std::uint64_t kLeastRounds = 6;
constexpr std::uint64_t kMostRounds = 2000;
constexpr double kEffortForFree = 2e6;    // lookups, some milliseconds
constexpr double kEffortPerState = 0.02;  // a lookup costs several joint states
constexpr double kMostEffort = 1e8;

// Memory doubles with each step of width, so a narrower order may do somewhat more work.
double cost(const Order& order) {
  return std::log2(order.work) + (0.5 * order.width);
}

}  // namespace

double step_work(std::uint32_t width) {
  return std::ldexp(2.0, static_cast<int>(std::min(width, 900U)));
}

std::optional<Order> measure(const Graph& graph, std::vector<Vertex> vertices, std::uint32_t max_width) {
  std::vector<Vertex> position(graph.size());
  for (Vertex step = 0; step < vertices.size(); ++step) position[vertices[step]] = step;
  Graph inherited(graph.size());
  Order order;
  for (Vertex step = 0; step < vertices.size(); ++step) {
    std::vector<Vertex> later = std::move(inherited[step]);
    for (const Vertex neighbour : graph[vertices[step]]) {
      if (position[neighbour] > step) later.push_back(position[neighbour]);
    }
    std::ranges::sort(later);
    later.erase(std::unique(later.begin(), later.end()), later.end());
    if (later.size() > max_width) return std::nullopt;
    order.width = std::max<std::uint32_t>(order.width, later.size());
    order.work += step_work(later.size());
    if (!later.empty()) inherited[later[0]].insert(inherited[later[0]].end(), later.begin() + 1, later.end());
  }
  order.vertices = std::move(vertices);
  return order;
}

Order best_order(const Graph& graph, std::optional<std::vector<Vertex>> known) {
  if (graph.empty()) return {};
  Order best = sweep(graph, 0);
  const auto consider = [&](std::optional<Order> order) {
    if (order && cost(*order) < cost(best)) best = std::move(*order);
  };
  const auto widest_useful = [&] { return std::min(best.width + 2, kWidestSearched); };
  if (known) consider(measure(graph, std::move(*known), kWidestSearched));

  double links = 0;
  for (const auto& list : graph) links += static_cast<double>(list.size());
  double effort = 0;
  for (std::uint64_t round = 0; round < kMostRounds; ++round) {
    consider(min_fill(graph, widest_useful(), round, effort));
    if (best.width <= kWidestSearched) consider(min_fill(graph, best.width - 1, round, effort));
    for (std::uint64_t tie_rule = 1; tie_rule <= 3; ++tie_rule)
      consider(sweep(graph, (3 * round) + tie_rule));
    effort += 20 * links;
    if (round % 4 == 1) {
      consider(measure(graph, nested_dissection(graph, round / 4), widest_useful()));
      effort += 10 * links * std::log2(links + 1);
    }
    const bool hopeless = best.width > kWidestSearched;
    const double allowed =
        kEffortForFree + (hopeless ? 0 : std::min(kEffortPerState * best.work, kMostEffort));
    if (effort > allowed || (round >= kLeastRounds && effort > best.work)) break;
  }
  return best;
}

}  // namespace bmc::plan
