#include "runtime/model/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/support/compensated.hpp"

namespace bmc {
namespace {

std::vector<UnitId> units_where(const std::vector<Role>& roles, bool (*wanted)(Role)) {
  std::vector<UnitId> units;
  for (UnitId unit = 0; unit < roles.size(); ++unit) {
    if (wanted(roles[unit])) units.push_back(unit);
  }
  return units;
}

std::vector<std::string> all_names(std::size_t count, const auto& name_of) {
  std::vector<std::string> names(count);
  for (std::size_t index = 0; index < count; ++index) names[index] = name_of(index);
  return names;
}

}  // namespace

std::size_t Declaration::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

bool Network::can_take(UnitId unit, double value) const {
  if (roles[unit] == Role::RealInput) return std::isfinite(value);
  return value < state_counts[unit] && value == value_of(unit, state_of(value));
}

bool Network::is_ising() const {
  return terms.empty() && forbidden.empty() &&
         std::ranges::all_of(state_counts, [](std::uint8_t count) { return count == 2 || count == 0; });
}

std::vector<std::size_t> Network::state_starts() const {
  std::vector<std::size_t> starts{0};
  for (const std::uint8_t count : state_counts) starts.push_back(starts.back() + count);
  return starts;
}

std::size_t Network::joint_term_count() const {
  return std::ranges::partition_point(terms, [](const Term& term) { return term.literals.size() > 1; }) -
         terms.begin();
}

std::vector<UnitId> Network::inputs() const {
  return units_where(roles, is_input);
}

std::vector<UnitId> Network::outputs() const {
  return units_where(roles, [](Role role) { return role == Role::Output; });
}

std::vector<UnitId> Network::visible_units() const {
  std::vector<UnitId> units = inputs();
  std::ranges::copy(outputs(), std::back_inserter(units));
  return units;
}

bool Network::has(Role role) const {
  return std::ranges::find(roles, role) != roles.end();
}

double Network::energy(const double* state) const {
  Compensated sum{offset};
  for (const Edge& edge : edges) sum += -edge.weight.value(values.data()) * state[edge.a] * state[edge.b];
  for (UnitId unit = 0; unit < unit_count(); ++unit) sum += -biases[unit].value(values.data()) * state[unit];
  for (const Term& term : terms)
    sum += -term.weight.value(values.data()) * bmc::value_of(term.literals, state);
  return sum.value();
}

double Network::magnetization(const double* state) const {
  double sum = 0;
  for (UnitId unit = 0; unit < unit_count(); ++unit) sum += state_counts[unit] == 2 ? state[unit] : 0;
  return sum;
}

const Product* Network::violated(const double* state) const {
  const auto found = std::ranges::find_if(
      forbidden, [&](const Product& product) { return bmc::value_of(product, state) != 0; });
  return found == forbidden.end() ? nullptr : &*found;
}

std::pair<const Declaration&, std::string> Network::locate(UnitId unit) const {
  // An empty array shares its `first` with the next declaration, so the last match is the one.
  const Declaration& declaration =
      *(std::ranges::upper_bound(declarations, unit, {}, &Declaration::first) - 1);
  std::string indices;
  std::size_t stride = declaration.size();
  for (const std::uint32_t extent : declaration.shape) {
    stride /= extent;
    indices += '[' + std::to_string((unit - declaration.first) / stride % extent) + ']';
  }
  return {declaration, std::move(indices)};
}

std::string Network::unit_name(UnitId unit) const {
  const auto [declaration, indices] = locate(unit);
  return declaration.name + indices;
}

std::string Network::pair_name(UnitId a, UnitId b) const {
  return unit_name(std::min(a, b)) + "--" + unit_name(std::max(a, b));
}

std::string Network::edge_name(std::size_t edge) const {
  return pair_name(edges[edge].a, edges[edge].b);
}

std::string Network::product_name(const Product& product) const {
  std::string text;
  for (const Literal literal : product) {
    text += (text.empty() ? "" : "--") + unit_name(literal.unit);
    if (!literal.bare()) text += ':' + std::to_string(literal.state);
  }
  return text;
}

std::string Network::parameter_name(std::size_t parameter) const {
  const Parameter& entry = parameters[parameter];
  if (entry.kind == Parameter::Kind::Tied) return tied_names[entry.index];
  if (entry.kind == Parameter::Kind::Edge) return edge_name(entry.index);
  if (entry.kind == Parameter::Kind::Bias) return fmt::format("bias({})", unit_name(entry.index));
  const Product& product = terms[entry.index].literals;
  return product.size() > 1 ? product_name(product) : fmt::format("bias({})", product_name(product));
}

std::vector<std::string> Network::unit_names() const {
  return all_names(unit_count(), [&](std::size_t unit) { return unit_name(unit); });
}

std::vector<std::string> Network::unit_names(const std::vector<UnitId>& units) const {
  return all_names(units.size(), [&](std::size_t index) { return unit_name(units[index]); });
}

std::vector<std::string> Network::edge_names() const {
  return all_names(edges.size(), [&](std::size_t edge) { return edge_name(edge); });
}

std::vector<std::string> Network::parameter_names() const {
  return all_names(values.size(), [&](std::size_t index) { return parameter_name(index); });
}

void Network::set_values(std::vector<double> given) {
  values = std::move(given);
  for (Parameter& parameter : parameters) parameter.given = true;
}

void Network::declare(std::string unit_name, std::vector<std::uint32_t> shape, Role role,
                      std::uint32_t states) {
  declarations.push_back(
      {std::move(unit_name), std::move(shape), role, static_cast<UnitId>(unit_count()), states});
  roles.resize(unit_count() + declarations.back().size(), role);
  state_counts.resize(unit_count(), role == Role::RealInput ? 0 : states);
  biases.resize(unit_count());
  spelling_of.resize(unit_count(), kNone);
}

Weight Network::add_parameter(Parameter parameter, double value) {
  parameters.push_back(parameter);
  values.push_back(value);
  return {static_cast<std::uint32_t>(values.size() - 1), 1};
}

double value_of(const Product& product, const double* state) {
  double value = 1;
  for (const Literal literal : product) value *= value_of(literal, state[literal.unit]);
  return value;
}

bool has_same_units(std::span<const Literal> a, std::span<const Literal> b) {
  return std::ranges::equal(a, b, {}, &Literal::unit, &Literal::unit);
}

bool has_earlier_units(std::span<const Literal> a, std::span<const Literal> b) {
  return std::ranges::lexicographical_compare(a, b, {}, &Literal::unit, &Literal::unit);
}

std::vector<bool> free_units(std::span<const double> clamps) {
  std::vector<bool> free(clamps.size());
  std::transform(clamps.begin(), clamps.end(), free.begin(), [](double value) { return std::isnan(value); });
  return free;
}

std::vector<double> clamped_values(std::span<const double> clamps) {
  std::vector<double> values(clamps.begin(), clamps.end());
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

Network with_inputs(Network network, const std::vector<bool>& clamped) {
  network.objective = Objective::Conditional;
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    Role& role = network.roles[unit];
    if (role != Role::RealInput) role = clamped[unit] ? Role::Input : Role::Hidden;
  }
  return network;
}

}  // namespace bmc
