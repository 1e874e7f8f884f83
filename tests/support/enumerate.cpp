#include "support/enumerate.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::test {
namespace {

using Real = long double;

// Leaves out the literal of the unit `except`.
Real product_in(const std::vector<double>& state, const Product& literals, UnitId except = kNone) {
  Real product = 1;
  for (const Literal literal : literals) {
    const double value = state[literal.unit];
    if (literal.unit != except)
      product *= literal.bare() ? value : (std::max(value, 0.0) == literal.state ? 1 : 0);
  }
  return product;
}

std::vector<std::vector<double>> allowed_states(const Network& network, std::span<const double> clamps) {
  std::vector<std::vector<double>> states{{clamps.begin(), clamps.end()}};
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!std::isnan(clamps[unit])) continue;
    for (std::size_t index = 0, count = states.size(); index < count; ++index) {
      for (int state = 1; state < network.state_counts[unit]; ++state) {
        states[index][unit] = state;
        states.push_back(states[index]);
      }
      states[index][unit] = network.state_counts[unit] == 2 ? network.off_value() : 0;
    }
  }
  std::erase_if(states, [&](const std::vector<double>& state) {
    return std::ranges::any_of(network.forbidden,
                               [&](const Product& one) { return product_in(state, one) != 0; });
  });
  return states;
}

// The edges, then a bias for each unit, and then the network's own terms.
std::vector<Term> all_terms(const Network& network) {
  std::vector<Term> terms;
  terms.reserve(network.edges.size() + network.unit_count() + network.terms.size());
  for (const Edge& edge : network.edges) terms.push_back({{{edge.a}, {edge.b}}, edge.weight});
  for (UnitId unit = 0; unit < network.unit_count(); ++unit)
    terms.push_back({{{unit}}, network.biases[unit]});
  terms.insert(terms.end(), network.terms.begin(), network.terms.end());
  return terms;
}

}  // namespace

Enumeration enumerate(const Network& network, std::span<const double> clamps, const double* params,
                      double temperature) {
  const std::vector<Term> terms = all_terms(network);
  const auto weight_of = [&](const Term& term) {
    return Real{term.weight.coefficient} * (term.weight.fixed() ? 1 : params[term.weight.parameter]);
  };
  Enumeration result{.log_z = -HUGE_VAL, .states = allowed_states(network, clamps)};
  if (result.states.empty()) return result;
  std::vector<Real> energies;
  for (const auto& state : result.states) {
    energies.push_back(network.offset);
    for (const Term& term : terms) energies.back() -= weight_of(term) * product_in(state, term.literals);
  }
  const Real least = std::ranges::min(energies);
  Real z = 0;
  for (const Real energy : energies) z += std::exp((least - energy) / temperature);
  result.log_z = static_cast<double>(std::log(z) - (least / temperature));
  std::vector<Real> chances;
  for (const Real energy : energies) {
    result.energies.push_back(static_cast<double>(energy));
    result.chances.push_back(
        static_cast<double>(chances.emplace_back(std::exp((least - energy) / temperature) / z)));
  }
  const auto mean_of = [&](const Product& literals, UnitId except = kNone) {
    Real mean = 0;
    for (std::size_t index = 0; index < chances.size(); ++index)
      mean += chances[index] * product_in(result.states[index], literals, except);
    return static_cast<double>(mean);
  };

  std::vector<double> moments;
  std::vector<double> fields(network.unit_count());
  result.gradient.resize(network.values.size());
  result.size = 1 + static_cast<double>(network.unit_count()) + (std::abs(network.offset) / temperature);
  for (const Term& term : terms) {
    const double scaled = static_cast<double>(weight_of(term)) / temperature;
    const double moment = moments.emplace_back(mean_of(term.literals));
    if (!term.weight.fixed())
      result.gradient[term.weight.parameter] += term.weight.coefficient * moment / temperature;
    double size = std::abs(scaled);
    for (const Literal literal : term.literals) {
      if (literal.bare() && is_input(network.roles[literal.unit]))
        fields[literal.unit] += scaled * mean_of(term.literals, literal.unit);
      if (network.roles[literal.unit] == Role::RealInput) size *= std::abs(clamps[literal.unit]);
    }
    result.size += size;
  }
  const auto first_mean = moments.begin() + std::ssize(network.edges);
  result.correlations.assign(moments.begin(), first_mean);
  result.means.assign(first_mean, first_mean + std::ssize(network.roles));
  result.term_moments.assign(first_mean + std::ssize(network.roles), moments.end());
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    for (std::uint32_t state = 0; state < network.state_counts[unit]; ++state)
      result.marginals.push_back(mean_of({{unit, state}}));
  }
  for (const UnitId input : network.inputs()) result.input_gradient.push_back(fields[input]);
  return result;
}

Enumeration enumerate(const Network& network, std::span<const double> clamps) {
  return enumerate(network, clamps, network.values.data(), network.temperature);
}

std::uint64_t Enumeration::ground_states() const {
  const double least = std::ranges::min(energies);
  return std::ranges::count_if(energies, [&](double energy) { return energy < least + 1e-9; });
}

Enumeration enumerate(const Network& network) {
  return enumerate(network, std::vector<double>(network.unit_count(), NAN));
}

}  // namespace bmc::test
