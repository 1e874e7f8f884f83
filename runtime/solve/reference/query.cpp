#include "runtime/solve/reference/query.hpp"

#include <cmath>

namespace bmc {
namespace {

std::vector<Compensated> sums_by_state(Compensated start, std::span<const double> weights, double off_value) {
  std::vector<Compensated> sums(std::size_t{1} << weights.size(), start);
  for (std::size_t state = 0; state < sums.size(); ++state) {
    for (std::size_t arm = 0; arm < weights.size(); ++arm)
      sums[state] += ((state >> arm & 1U) != 0 ? 1 : off_value) * weights[arm];
  }
  return sums;
}

}  // namespace

Compensated Query::clamped_terms() const {
  Compensated sum{-network.offset / temperature};
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (is_clamped(unit)) sum += scaled(network.biases[unit]) * clamps[unit];
  }
  for (const Edge& edge : network.edges) {
    if (is_clamped(edge.a) && is_clamped(edge.b))
      sum += scaled(edge.weight) * clamps[edge.a] * clamps[edge.b];
  }
  return sum;
}

double Query::clamped_sum() const {
  double sum = 0;
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (is_clamped(unit) && network.roles[unit] != Role::RealInput) sum += clamps[unit];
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
  return size <= 1e300;
}

LocalField::LocalField(const Query& query, std::uint32_t step) : low_bits_(query.plan.steps[step].width / 2) {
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
  low_ = sums_by_state(field, std::span(weights).first(low_bits_), query.network.off_value());
  high_ = sums_by_state({}, std::span(weights).subspan(low_bits_), query.network.off_value());
}

}  // namespace bmc
