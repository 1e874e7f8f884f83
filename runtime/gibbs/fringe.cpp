#include "runtime/gibbs/fringe.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

namespace bmc::gibbs {
namespace {

// The bonds among free units, as removals add to them.
class BondGraph {
 public:
  explicit BondGraph(std::size_t units) : around(units), degrees(units), next_coupling(units) {}

  std::uint32_t join(UnitId a, UnitId b) {
    const auto [entry, added] =
        couplings_.try_emplace(std::pair(std::min(a, b), std::max(a, b)), next_coupling);
    if (added) {
      around[a].emplace_back(b, next_coupling);
      around[b].emplace_back(a, next_coupling++);
      ++degrees[a];
      ++degrees[b];
    }
    return entry->second;
  }

  std::vector<std::vector<std::pair<UnitId, std::uint32_t>>> around;  // may hold removed units
  std::vector<std::uint32_t> degrees;
  std::uint32_t next_coupling;

 private:
  boost::unordered_flat_map<std::pair<UnitId, UnitId>, std::uint32_t> couplings_;
};

Fringe::Step remove_unit(UnitId unit, BondGraph& graph, const std::vector<bool>& remains) {
  Fringe::Step step{unit, {kNone, kNone, kNone}, {unit, kNone, kNone}, {kNone, kNone, kNone}};
  std::size_t arm = graph.degrees[unit] == 3 ? 0 : 1;
  for (const auto& [other, coupling] : graph.around[unit]) {
    if (!remains[other]) continue;
    --graph.degrees[other];
    step.neighbours.at(arm) = other;
    step.arms.at(arm++) = coupling;
  }
  const auto [first, a, b] = step.neighbours;
  step.between = {first == kNone ? a : graph.join(first, a), first == kNone ? b : graph.join(first, b),
                  b == kNone ? kNone : graph.join(a, b)};
  return step;
}

}  // namespace

Fringe::Fringe(const Network& network, std::span<const double> clamps, bool decimate)
    : symmetric(network.coding == Coding::Bipolar) {
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    is_free.push_back(std::isnan(clamps[unit]));
    symmetric = symmetric && (!is_free[unit] || network.biases[unit].absent());
  }
  BondGraph graph(network.unit_count());
  for (const Edge& edge : network.edges) {
    coupling_of_edge.push_back(is_free[edge.a] && is_free[edge.b] ? graph.join(edge.a, edge.b) : kNone);
    symmetric = symmetric && is_free[edge.a] == is_free[edge.b];
  }

  // Series steps go first, since they never spoil a later one.
  std::vector<bool> remains = is_free;
  std::array<std::vector<UnitId>, 2> ready;
  const auto removable = [&](UnitId unit) {
    return decimate && remains[unit] && graph.degrees[unit] <= (symmetric ? 3 : 2);
  };
  const auto offer = [&](UnitId unit) {
    if (unit != kNone && removable(unit)) ready.at(graph.degrees[unit] / 3).push_back(unit);
  };
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) offer(unit);
  while (!ready[0].empty() || !ready[1].empty()) {
    std::vector<UnitId>& queue = ready[0].empty() ? ready[1] : ready[0];
    const UnitId unit = queue.back();
    queue.pop_back();
    if (!removable(unit)) continue;
    remains[unit] = false;
    steps.push_back(remove_unit(unit, graph, remains));
    for (const UnitId neighbour : steps.back().neighbours) offer(neighbour);
  }

  coupling_count = graph.next_coupling + 1;
  for (Step& step : steps) {
    std::ranges::replace(step.arms, kNone, graph.next_coupling);
    std::ranges::replace(step.between, kNone, graph.next_coupling);
  }
  std::vector<std::uint32_t> position(network.unit_count());
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!remains[unit]) continue;
    position[unit] = core.size();
    core.push_back(unit);
    for (const auto& [other, coupling] : graph.around[unit]) {
      if (other > unit || !remains[other]) continue;
      core_bonds.push_back({position[other], position[unit], 0});
      core_couplings.push_back(coupling);
    }
  }
}

bool Fringe::fits(std::span<const double> clamps) const {
  return std::equal(is_free.begin(), is_free.end(), clamps.begin(),
                    [](bool free, double value) { return free == std::isnan(value); });
}

}  // namespace bmc::gibbs
