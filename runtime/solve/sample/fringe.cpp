#include "runtime/solve/sample/fringe.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/graph/elimination_graph.hpp"

namespace bmc::gibbs {
namespace {

// With no second unit, the first one's field.
std::uint32_t coupling_of(const EliminationGraph& graph, UnitId unit, UnitId other) {
  return other == kNone ? unit : graph.size() + graph.edge(unit, other);
}

Fringe::Step remove_unit(UnitId unit, EliminationGraph& graph) {
  graph.eliminate(unit, [](Vertex /*a*/, Vertex /*b*/) {});
  const std::span<const Vertex> around = graph.neighbours(unit);
  Fringe::Step step{unit, std::min(graph.degree(unit), 2U), {kNone, kNone, kNone}};
  std::ranges::copy(around, step.neighbours.begin() + (around.size() == 3 ? 0 : 1));
  for (std::size_t arm = 0, pair = 0; arm <= step.width; ++arm) {
    step.arms.at(arm) = coupling_of(graph, unit, step.neighbours.at(arm));
    for (std::size_t earlier = 0; earlier < arm; ++earlier)
      step.between.at(pair++) = coupling_of(graph, step.neighbours.at(arm), step.neighbours.at(earlier));
  }
  return step;
}

}  // namespace

Fringe::Fringe(const Network& network, std::span<const double> clamps, bool decimate)
    : symmetric(network.coding == Coding::Bipolar) {
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    is_free.push_back(std::isnan(clamps[unit]));
    symmetric = symmetric && (!is_free[unit] || network.biases[unit].absent());
  }
  EliminationGraph graph(Graph(network.unit_count()));
  for (const Edge& edge : network.edges) {
    const bool is_bond = is_free[edge.a] && is_free[edge.b];
    coupling_of_edge.push_back(is_bond ? graph.size() + graph.edge_count() : kNone);
    if (is_bond) graph.join(edge.a, edge.b);
    symmetric = symmetric && is_free[edge.a] == is_free[edge.b];
  }

  // Series steps go first, since they never spoil a later one.
  const auto remains = [&](UnitId unit) { return is_free[unit] && !graph.removed(unit); };
  std::array<std::vector<UnitId>, 2> ready;
  const auto removable = [&](UnitId unit) {
    return decimate && remains(unit) && graph.degree(unit) <= (symmetric ? 3 : 2);
  };
  const auto offer = [&](UnitId unit) {
    if (unit != kNone && removable(unit)) ready.at(graph.degree(unit) / 3).push_back(unit);
  };
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) offer(unit);
  while (!ready[0].empty() || !ready[1].empty()) {
    std::vector<UnitId>& queue = ready[0].empty() ? ready[1] : ready[0];
    const UnitId unit = queue.back();
    queue.pop_back();
    if (!removable(unit)) continue;
    steps.push_back(remove_unit(unit, graph));
    for (const UnitId neighbour : steps.back().neighbours) offer(neighbour);
  }

  coupling_count = graph.size() + graph.edge_count();
  std::vector<std::uint32_t> position(network.unit_count());
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!remains(unit)) continue;
    position[unit] = core.size();
    core.push_back(unit);
    for (const UnitId other : graph.neighbours(unit)) {
      if (other > unit) continue;
      core_bonds.push_back({position[other], position[unit], 0});
      core_couplings.push_back(coupling_of(graph, unit, other));
    }
  }
}

bool Fringe::fits(std::span<const double> clamps) const {
  return std::equal(is_free.begin(), is_free.end(), clamps.begin(),
                    [](bool free, double value) { return free == std::isnan(value); });
}

}  // namespace bmc::gibbs
