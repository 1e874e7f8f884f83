// Arc consistency: a state is dropped if one potential forbids it with every remaining state of its other
// units.
#include "runtime/model/propagation.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <map>
#include <set>

#include "runtime/model/potentials.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

using States = std::bitset<kMaxStates>;

std::vector<Literal> unsupported(const Network& network, const Potential& potential,
                                 const std::vector<States>& left) {
  std::map<Literal, double> forbidden_with;
  for (const std::uint32_t index : potential.forbidden) {
    const Product& product = network.forbidden[index];
    if (!std::ranges::all_of(product, [&](Literal one) { return left[one.unit][one.state]; })) continue;
    for (const Literal literal : product) ++forbidden_with[literal];
  }
  double joint_states = 1;
  for (const UnitId unit : potential.units) joint_states *= static_cast<double>(left[unit].count());
  std::vector<Literal> dropped;
  for (const auto& [literal, count] : forbidden_with) {
    if (count * static_cast<double>(left[literal.unit].count()) == joint_states) dropped.push_back(literal);
  }
  return dropped;
}

}  // namespace

std::vector<double> with_forced_units(const Network& network, std::span<const double> clamps) {
  std::vector<double> values(clamps.begin(), clamps.end());
  if (network.is_ising()) return values;
  std::vector<States> left(network.unit_count());
  for (UnitId unit = 0; unit < left.size(); ++unit) {
    for (std::uint32_t state = 0; state < network.state_counts[unit]; ++state)
      left[unit][state] = std::isnan(clamps[unit]) || network.value_of(unit, state) == clamps[unit];
  }
  const std::vector<Potential> potentials = potentials_of(network);
  std::vector<std::vector<const Potential*>> watchers(left.size());
  std::set<const Potential*> waiting;
  for (const Potential& potential : potentials) {
    if (potential.forbidden.empty()) continue;
    for (const UnitId unit : potential.units) watchers[unit].push_back(&potential);
    waiting.insert(&potential);
  }
  while (!waiting.empty()) {
    for (const auto [unit, state] : unsupported(network, *waiting.extract(waiting.begin()).value(), left)) {
      if (left[unit].reset(state).none()) {
        throw ForbiddenError(
            fmt::format("the forbidden products, with any clamps, leave no state for the unit '{}'",
                        network.unit_name(unit)));
      }
      waiting.insert(watchers[unit].begin(), watchers[unit].end());
    }
  }
  for (UnitId unit = 0; unit < left.size(); ++unit) {
    for (std::uint32_t state = 0; left[unit].count() == 1 && state < network.state_counts[unit]; ++state) {
      if (left[unit][state]) values[unit] = network.value_of(unit, state);
    }
  }
  return values;
}

}  // namespace bmc
