#include "runtime/model/untied.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace bmc {
namespace {

std::vector<UnitId> units_in_forbidden_products(const Network& network) {
  std::set<UnitId> units;
  for (const Product& product : network.forbidden) {
    for (const Literal literal : product) units.insert(literal.unit);
  }
  return {units.begin(), units.end()};
}

Network with_gates(Network network, const std::vector<UnitId>& gated) {
  if (gated.empty()) return network;
  if (std::exchange(network.objective, Objective::Conditional) == Objective::Joint)
    std::ranges::replace(network.roles, Role::Input, Role::Output);
  std::vector<UnitId> gate_of(network.unit_count());
  for (const UnitId unit : gated) {
    gate_of[unit] = network.unit_count();
    network.declare("has " + network.unit_name(unit), {}, Role::Input);
  }
  for (Product& product : network.forbidden) {
    for (const Literal literal : Product(product)) product.push_back({gate_of[literal.unit], 1});
  }
  std::ranges::sort(network.forbidden);
  return network;
}

}  // namespace

Untied::Untied(const Network& tied)
    : gated_units_(units_in_forbidden_products(tied)),
      has_inputs_as_outputs_(!gated_units_.empty() && tied.objective == Objective::Joint),
      network_(with_gates(tied, gated_units_)),
      adjacency_(network_),
      param_count_(tied.values.size()) {
  network_.tied_names.clear();
  network_.parameters.clear();
  network_.values.clear();
  const auto untie = [&](Weight& weight, Parameter::Kind kind, std::uint32_t index) {
    differs_ = differs_ || weight.parameter != tied_weights_.size() || weight.coefficient != 1;
    tied_weights_.push_back(weight);
    weight = network_.add_parameter({kind, true, index}, weight.value(tied.values.data()));
  };
  for (std::uint32_t edge = 0; edge < tied.edges.size(); ++edge)
    untie(network_.edges[edge].weight, Parameter::Kind::Edge, edge);
  std::uint32_t term = 0;
  for (const std::size_t joint = tied.joint_term_count(); term < joint; ++term)
    untie(network_.terms[term].weight, Parameter::Kind::Term, term);
  for (UnitId unit = 0; unit < tied.unit_count(); ++unit) {
    first_bias_.push_back(tied_weights_.size());
    if (!tied.biases[unit].absent()) untie(network_.biases[unit], Parameter::Kind::Bias, unit);
    for (; term < tied.terms.size() && tied.terms[term].literals[0].unit == unit; ++term)
      untie(network_.terms[term].weight, Parameter::Kind::Term, term);
  }
  differs_ = differs_ || tied_weights_.size() != param_count_;
  first_bias_.push_back(tied_weights_.size());
  index_terms(tied);
}

void Untied::index_terms(const Network& tied) {
  first_edge_.assign(tied.unit_count() + 1, 0);
  earliest_neighbour_.assign(tied.unit_count() + 1, kNone);
  for (const Edge& edge : tied.edges) {
    ++first_edge_[edge.a + 1];
    earliest_neighbour_[edge.b] = std::min(earliest_neighbour_[edge.b], edge.a);
  }
  std::partial_sum(first_edge_.begin(), first_edge_.end(), first_edge_.begin());
  std::partial_sum(earliest_neighbour_.rbegin(), earliest_neighbour_.rend(), earliest_neighbour_.rbegin(),
                   std::ranges::min);

  const std::span joint = std::span(tied.terms).first(tied.joint_term_count());
  first_joint_term_.assign(tied.unit_count() + 1, 0);
  first_joint_term_[0] = tied.edges.size();
  runs_.resize(joint.empty() ? 0 : tied.unit_count());
  for (std::uint32_t index = 0; index < joint.size(); ++index) {
    const Product& product = joint[index].literals;
    const std::uint32_t term = tied.edges.size() + index;
    ++first_joint_term_[product[0].unit + 1];
    for (const Literal literal : std::span(product).subspan(1)) {
      std::vector<Run>& runs = runs_[literal.unit];
      if (runs.empty() || runs.back().end != term || runs.back().first_unit != product[0].unit)
        runs.push_back({product[0].unit, term, term});
      ++runs.back().end;
    }
  }
  std::partial_sum(first_joint_term_.begin(), first_joint_term_.end(), first_joint_term_.begin());
}

void Untied::terms_from(const double* params, double* terms) const {
  std::ranges::transform(tied_weights_, terms, [&](const Weight& weight) { return weight.value(params); });
}

void Untied::gradient_from(const double* by_term, double* by_param) const {
  std::fill_n(by_param, param_count_, 0);
  for (std::size_t term = 0; term < tied_weights_.size(); ++term) {
    if (const Weight& weight = tied_weights_[term]; !weight.fixed())
      by_param[weight.parameter] += weight.coefficient * by_term[term];
  }
}

void Untied::clear(UnitRange units, double* terms) const {
  std::fill(terms + first_edge_[units.first], terms + first_edge_[units.end], 0.0);
  std::fill(terms + first_bias_[units.first], terms + first_bias_[units.end], 0.0);
  // That leaves the edges from earlier units, which in a chain reach only the first.
  for (UnitId unit = units.first; unit < units.end && earliest_neighbour_[unit] < units.first; ++unit) {
    for (const Adjacency::Link& link : adjacency_[unit]) terms[link.edge] = 0;
  }
  if (runs_.empty()) return;
  std::fill(terms + first_joint_term_[units.first], terms + first_joint_term_[units.end], 0.0);
  for (UnitId unit = units.first; unit < units.end; ++unit) {
    for (const Run& run : runs_[unit]) {
      if (run.first_unit < units.first) std::fill(terms + run.first, terms + run.end, 0.0);
    }
  }
}

}  // namespace bmc
