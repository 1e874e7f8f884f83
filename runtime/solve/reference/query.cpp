#include "runtime/solve/reference/query.hpp"

#include <cmath>

#include "runtime/model/range.hpp"

namespace bmc {
namespace {

std::vector<Compensated> sums_by_state(const Query& query, Compensated start,
                                       std::span<const std::uint32_t> steps, const double* weights) {
  std::vector<Compensated> sums{start};
  for (const std::uint32_t step : steps) {
    const Step& arm = query.plan.steps[step];
    const std::size_t before = sums.size();
    sums.resize(before * arm.states);
    for (std::size_t at = sums.size(); at-- > 0;)
      (sums[at] = sums[at % before]) += *weights * query.network.value_of(arm.unit, at / before);
    ++weights;
  }
  return sums;
}

}  // namespace

std::size_t Query::slice_count() const {
  std::size_t count = 1;
  for (const UnitId unit : sliced) count *= network.state_counts[unit];
  return count;
}

void Query::for_sliced_states(std::size_t slice,
                              const std::function<void(UnitId, std::uint32_t)>& visit) const {
  for (const UnitId unit : sliced) {
    visit(unit, slice % network.state_counts[unit]);
    slice /= network.state_counts[unit];
  }
}

double Query::clamped_part(const Product& product) const {
  double value = 1;
  for (const Literal literal : product)
    value *= is_clamped(literal.unit) ? value_of(literal, clamps[literal.unit]) : 1;
  return value;
}

std::vector<Compensated> Query::table_of(const Potential& potential, bool whole) const {
  std::vector<Compensated> table(potential.entries(network));
  for (const std::uint32_t index : potential.terms) {
    const Term& term = network.terms[index];
    const double amount = scaled(term.weight) * clamped_part(term.literals);
    potential.for_entries(network, term.literals, [&](std::size_t entry, double sign) {
      table[entry] += sign * (whole ? std::round(amount) : amount);
    });
  }
  for (const std::uint32_t index : potential.forbidden) {
    if (clamped_part(network.forbidden[index]) == 0) continue;
    potential.for_entries(network, network.forbidden[index],
                          [&](std::size_t entry, double /*sign*/) { table[entry] = {kLogOfZero}; });
  }
  return table;
}

Compensated Query::clamped_terms() const {
  Compensated sum{-network.offset / temperature};
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (is_clamped(unit)) sum += scaled(network.biases[unit]) * clamps[unit];
  }
  for (const Edge& edge : network.edges) {
    if (is_clamped(edge.a) && is_clamped(edge.b))
      sum += scaled(edge.weight) * clamps[edge.a] * clamps[edge.b];
  }
  for (const Potential& constant : plan.potentials_at(kNone)) sum += table_of(constant)[0];
  return sum;
}

double Query::clamped_sum() const {
  double sum = 0;
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (is_clamped(unit) && network.state_counts[unit] == 2) sum += clamps[unit];
  }
  return sum;
}

bool in_range(const Network& network, std::span<const double> clamps, const double* params,
              double temperature) {
  const auto factor = [&](UnitId unit) { return network.roles[unit] == Role::RealInput ? clamps[unit] : 1; };
  double size = std::abs(network.offset / temperature);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    size += std::abs(network.biases[unit].value(params) / temperature * factor(unit));
  }
  for (const Edge& edge : network.edges)
    size += std::abs(edge.weight.value(params) / temperature * factor(edge.a) * factor(edge.b));
  for (const Term& term : network.terms) {
    double own = term.weight.value(params) / temperature;
    for (const Literal literal : term.literals) own *= factor(literal.unit);
    size += std::abs(own);
  }
  return size <= kLargestSize;
}

LocalField::LocalField(const Query& query, std::uint32_t step) {
  const Plan& plan = query.plan;
  const UnitId unit = plan.steps[step].unit;
  Compensated field{query.scaled(query.network.biases[unit])};
  std::vector<double> weights(plan.steps[step].width);
  for (const Adjacency::Link& link : query.adjacency[unit]) {
    const double weight = query.scaled(query.network.edges[link.edge].weight);
    if (query.is_clamped(link.unit)) {
      field += weight * query.clamps[link.unit];
    } else if (plan.step_of[link.unit] > step) {
      weights[plan.arm(step, plan.step_of[link.unit])] = weight;
    }
  }
  const std::size_t half = weights.size() / 2;
  low_ = sums_by_state(query, field, plan.neighbours(step).first(half), weights.data());
  high_ = sums_by_state(query, {}, plan.neighbours(step).subspan(half), weights.data() + half);
}

}  // namespace bmc
