#include "support/enumerate.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::test {
namespace {

using Real = long double;

// An edge, or a bias as an edge to a unit that is always 1.
struct Term {
  Edge edge;
  Real weight;

  [[nodiscard]] Real product(const std::vector<double>& state) const {
    return Real{state[edge.a]} * (edge.b == kNone ? 1 : state[edge.b]);
  }
};

std::vector<std::vector<double>> all_states(const Network& network, std::span<const double> clamps) {
  std::vector<std::vector<double>> states{{clamps.begin(), clamps.end()}};
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!std::isnan(clamps[unit])) continue;
    for (std::size_t index = 0, count = states.size(); index < count; ++index) {
      states[index][unit] = 1;
      states.push_back(states[index]);
      states[index][unit] = network.off_value();
    }
  }
  return states;
}

}  // namespace

Enumeration enumerate(const Network& network, std::span<const double> clamps, const double* params,
                      double temperature) {
  std::vector<Term> terms;
  const auto add = [&](Edge edge) {
    terms.push_back(
        {edge, Real{edge.weight.coefficient} * (edge.weight.fixed() ? 1 : params[edge.weight.parameter])});
  };
  for (const Edge& edge : network.edges) add(edge);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) add({unit, kNone, network.biases[unit]});

  Enumeration result{.states = all_states(network, clamps)};
  std::vector<Real> energies;
  for (const auto& state : result.states) {
    energies.push_back(network.offset);
    for (const Term& term : terms) energies.back() -= term.weight * term.product(state);
  }
  const Real least = std::ranges::min(energies);
  Real z = 0;
  for (const Real energy : energies) z += std::exp((least - energy) / temperature);
  result.log_z = static_cast<double>(std::log(z) - (least / temperature));

  std::vector<Real> moments(terms.size());
  for (std::size_t index = 0; index < energies.size(); ++index) {
    const Real chance = std::exp((least - energies[index]) / temperature) / z;
    result.energies.push_back(static_cast<double>(energies[index]));
    result.chances.push_back(static_cast<double>(chance));
    for (std::size_t term = 0; term < terms.size(); ++term)
      moments[term] += chance * terms[term].product(result.states[index]);
  }
  const auto first_mean = moments.begin() + std::ssize(network.edges);
  result.correlations.assign(moments.begin(), first_mean);
  result.means.assign(first_mean, moments.end());

  result.gradient.resize(network.values.size());
  std::vector<double> fields(network.unit_count());
  result.size = 1 + static_cast<double>(network.unit_count()) + (std::abs(network.offset) / temperature);
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const Edge& edge = terms[index].edge;
    const double scaled = static_cast<double>(terms[index].weight) / temperature;
    if (!edge.weight.fixed()) {
      result.gradient[edge.weight.parameter] +=
          edge.weight.coefficient * static_cast<double>(moments[index]) / temperature;
    }
    fields[edge.a] += scaled * (edge.b == kNone ? 1 : result.means[edge.b]);
    if (edge.b != kNone) fields[edge.b] += scaled * result.means[edge.a];
    result.size += std::abs(scaled * static_cast<double>(terms[index].product(result.states.back())));
  }
  for (const UnitId input : network.inputs()) result.input_gradient.push_back(fields[input]);
  return result;
}

Enumeration enumerate(const Network& network, std::span<const double> clamps) {
  return enumerate(network, clamps, network.values.data(), network.temperature);
}

Enumeration enumerate(const Network& network) {
  return enumerate(network, std::vector<double>(network.unit_count(), NAN));
}

}  // namespace bmc::test
