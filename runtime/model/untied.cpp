#include "runtime/model/untied.hpp"

#include <algorithm>

namespace bmc {

Untied::Untied(const Network& tied) : network_(tied), adjacency_(tied), param_count_(tied.values.size()) {
  network_.tied_names.clear();
  network_.parameters.clear();
  network_.values.clear();
  differs_ = false;
  const auto untie = [&](Weight& weight, Parameter::Kind kind, std::uint32_t index) {
    differs_ = differs_ || weight.parameter != tied_weights_.size() || weight.coefficient != 1;
    tied_weights_.push_back(weight);
    weight = network_.add_parameter({kind, true, index}, weight.value(tied.values.data()));
  };
  for (std::uint32_t edge = 0; edge < tied.edges.size(); ++edge)
    untie(network_.edges[edge].weight, Parameter::Kind::Edge, edge);
  for (UnitId unit = 0; unit < tied.unit_count(); ++unit) {
    if (!tied.biases[unit].absent()) untie(network_.biases[unit], Parameter::Kind::Bias, unit);
  }
  differs_ = differs_ || tied_weights_.size() != param_count_;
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

void Untied::clear(std::span<const UnitId> units, double* terms) const {
  for (const UnitId unit : units) {
    if (const Weight& bias = network_.biases[unit]; !bias.fixed()) terms[bias.parameter] = 0;
    for (const Adjacency::Link& link : adjacency_[unit]) terms[link.edge] = 0;
  }
}

}  // namespace bmc
