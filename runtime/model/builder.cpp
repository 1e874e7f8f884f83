#include "runtime/model/builder.hpp"

#include <algorithm>
#include <utility>

namespace bmc {
namespace {

// In place of a parameter's number until all edges are known. The coefficient then holds the value.
constexpr std::uint32_t kValued = kNone - 1;
constexpr std::uint32_t kUnvalued = kNone - 2;

}  // namespace

NetworkBuilder::NetworkBuilder(Network units, std::size_t expected_edges) : network_(std::move(units)) {
  network_.edges.reserve(expected_edges);
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit)
    set_bias(unit, network_.has_default_bias(unit) ? trainable() : Weight{});
}

Weight NetworkBuilder::trainable(std::optional<double> value) {
  return {value ? kValued : kUnvalued, value.value_or(0)};
}

void NetworkBuilder::add_edge(UnitId a, UnitId b, Weight weight) {
  if (!weight.absent()) network_.edges.push_back({std::min(a, b), std::max(a, b), weight});
}

Network NetworkBuilder::build() && {
  const auto ends = [](const Edge& edge) { return std::pair(edge.a, edge.b); };
  if (!std::ranges::is_sorted(network_.edges, {}, ends)) std::ranges::sort(network_.edges, {}, ends);
  const auto number = [&](Weight& weight, Parameter::Kind kind, std::uint32_t index) {
    if (weight.parameter == kValued || weight.parameter == kUnvalued)
      weight = network_.add_parameter({kind, weight.parameter == kValued, index}, weight.coefficient);
  };
  for (std::uint32_t edge = 0; edge < network_.edges.size(); ++edge)
    number(network_.edges[edge].weight, Parameter::Kind::Edge, edge);
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit)
    number(network_.biases[unit], Parameter::Kind::Bias, unit);
  return std::move(network_);
}

}  // namespace bmc
