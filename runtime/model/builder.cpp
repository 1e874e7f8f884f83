#include "runtime/model/builder.hpp"

#include <algorithm>
#include <utility>

namespace bmc {
namespace {

// In place of a parameter's number until all edges are known. The coefficient then holds the value.
constexpr std::uint32_t kValued = kNone - 1;
constexpr std::uint32_t kUnvalued = kNone - 2;

bool comes_before(const Term& first, const Term& second) {
  const Product& a = first.literals;
  const Product& b = second.literals;
  if ((a.size() > 1) != (b.size() > 1)) return a.size() > 1;
  return has_same_units(a, b) ? a < b : has_earlier_units(a, b);
}

}  // namespace

NetworkBuilder::NetworkBuilder(Network units, std::size_t expected_edges) : network_(std::move(units)) {
  network_.edges.reserve(expected_edges);
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit)
    set_bias(unit, !network_.is_given(unit) && !network_.is_categorical(unit) ? trainable() : Weight{});
}

Weight NetworkBuilder::trainable(std::optional<double> value) {
  return {value ? kValued : kUnvalued, value.value_or(0)};
}

void NetworkBuilder::add_edge(UnitId a, UnitId b, Weight weight) {
  if (!weight.absent()) network_.edges.push_back({std::min(a, b), std::max(a, b), weight});
}

void NetworkBuilder::add_term(Product literals, Weight weight) {
  if (literals.size() <= 2 && std::ranges::all_of(literals, &Literal::bare)) {
    return literals.size() == 1 ? set_bias(literals[0].unit, weight)
                                : add_edge(literals[0].unit, literals[1].unit, weight);
  }
  std::ranges::sort(literals);
  network_.terms.push_back({std::move(literals), weight});
}

void NetworkBuilder::forbid(Product literals) {
  if (network_.coding == Coding::Bipolar) std::erase_if(literals, [](Literal one) { return one.bare(); });
  for (Literal& literal : literals) literal.state = literal.bare() ? 1 : literal.state;
  std::ranges::sort(literals);
  network_.forbidden.push_back(std::move(literals));
}

void NetworkBuilder::add_default_state_biases() {
  std::vector<Literal> mentioned;
  for (const Term& term : network_.terms) {
    if (term.literals.size() == 1) mentioned.push_back(term.literals[0]);
  }
  std::ranges::sort(mentioned);
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    if (!network_.is_categorical(unit) || network_.is_given(unit)) continue;
    for (Literal literal{unit, 1}; literal.state < network_.state_counts[unit]; ++literal.state) {
      if (!std::ranges::binary_search(mentioned, literal)) network_.terms.push_back({{literal}, trainable()});
    }
  }
}

Network NetworkBuilder::build() && {
  std::vector<Term>& terms = network_.terms;
  add_default_state_biases();
  std::erase_if(terms, [](const Term& term) { return term.weight.absent(); });
  if (!std::ranges::is_sorted(terms, comes_before)) std::ranges::sort(terms, comes_before);
  std::ranges::sort(network_.forbidden);
  network_.forbidden.erase(std::ranges::unique(network_.forbidden).begin(), network_.forbidden.end());
  const auto ends = [](const Edge& edge) { return std::pair(edge.a, edge.b); };
  if (!std::ranges::is_sorted(network_.edges, {}, ends)) std::ranges::sort(network_.edges, {}, ends);
  const auto number = [&](Weight& weight, Parameter::Kind kind, std::uint32_t index) {
    if (weight.parameter == kValued || weight.parameter == kUnvalued)
      weight = network_.add_parameter({kind, weight.parameter == kValued, index}, weight.coefficient);
  };
  for (std::uint32_t edge = 0; edge < network_.edges.size(); ++edge)
    number(network_.edges[edge].weight, Parameter::Kind::Edge, edge);
  std::uint32_t term = 0;
  for (const std::size_t joint = network_.joint_term_count(); term < joint; ++term)
    number(terms[term].weight, Parameter::Kind::Term, term);
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    number(network_.biases[unit], Parameter::Kind::Bias, unit);
    for (; term < terms.size() && terms[term].literals[0].unit == unit; ++term)
      number(terms[term].weight, Parameter::Kind::Term, term);
  }
  return std::move(network_);
}

}  // namespace bmc
