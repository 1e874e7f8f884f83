#include "runtime/solve/optimise/least_energy.hpp"

#include <utility>

#include "runtime/solve/optimise/optimiser.hpp"

namespace bmc::optimise {

GroundState least_energy(const Network& network, std::span<const double> clamps, const Effort& effort) {
  Race race(effort);

  // A free unit's value is its middle plus `slope` times its spin.
  const double slope = (1 - network.off_value()) / 2;
  std::vector<double> state(clamps.begin(), clamps.end());
  std::vector<std::uint32_t> spin_of(state.size(), kNone);
  std::vector<double> fields;
  for (UnitId unit = 0; unit < state.size(); ++unit) {
    if (!std::isnan(state[unit])) continue;
    state[unit] = 1 - slope;
    spin_of[unit] = fields.size();
    fields.push_back(slope * network.biases[unit].value(network.values.data()));
  }
  std::vector<Bond> bonds;
  bonds.reserve(network.edges.size());
  for (const Edge& edge : network.edges) {
    const double weight = slope * edge.weight.value(network.values.data());
    const std::uint32_t a = spin_of[edge.a];
    const std::uint32_t b = spin_of[edge.b];
    if (a != kNone) fields[a] += weight * state[edge.b];
    if (b != kNone) fields[b] += weight * state[edge.a];
    if (a != kNone && b != kNone) bonds.push_back({a, b, slope * weight});
  }
  const Ising ising(std::move(fields), std::exchange(bonds, {}));

  const Found best =
      minimise(ising, network.energy(state.data()), default_work(ising.pass_work()), race).front();
  for (UnitId unit = 0; unit < state.size(); ++unit) {
    if (spin_of[unit] != kNone) state[unit] += slope * best.state[spin_of[unit]];
  }
  return {.state = std::move(state), .seconds_to_best = best.seconds};
}

}  // namespace bmc::optimise
