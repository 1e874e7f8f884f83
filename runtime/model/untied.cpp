#include "runtime/model/untied.hpp"

#include <algorithm>
#include <numeric>

namespace bmc {

Untied::Untied(const Network& tied) : network_(tied), adjacency_(tied), param_count_(tied.values.size()) {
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
  for (UnitId unit = 0; unit < tied.unit_count(); ++unit) {
    first_bias_.push_back(tied_weights_.size());
    if (!tied.biases[unit].absent()) untie(network_.biases[unit], Parameter::Kind::Bias, unit);
  }
  differs_ = differs_ || tied_weights_.size() != param_count_;
  first_bias_.push_back(tied_weights_.size());

  first_edge_.assign(tied.unit_count() + 1, 0);
  earliest_neighbour_.assign(tied.unit_count() + 1, kNone);
  for (const Edge& edge : tied.edges) {
    ++first_edge_[edge.a + 1];
    earliest_neighbour_[edge.b] = std::min(earliest_neighbour_[edge.b], edge.a);
  }
  std::partial_sum(first_edge_.begin(), first_edge_.end(), first_edge_.begin());
  std::partial_sum(earliest_neighbour_.rbegin(), earliest_neighbour_.rend(), earliest_neighbour_.rbegin(),
                   std::ranges::min);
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
}

}  // namespace bmc
