#include "runtime/solve/reference/table_states.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/model/range.hpp"
#include "runtime/support/offsets.hpp"
#include "runtime/support/random.hpp"

namespace bmc {
namespace {

// Turns exponents into chances that are in proportion, and returns their sum.
double exponentiate(std::span<double> exponents, double largest) {
  double sum = 0;
  for (double& each : exponents) sum += each = std::exp(each - largest);
  return sum;
}

// Never one with no chance, whatever the rounding.
std::uint32_t draw_from(std::span<const double> chances, double below_their_sum) {
  std::uint32_t drawn = 0;
  for (std::uint32_t state = 0; state < chances.size() && below_their_sum >= 0; ++state) {
    if (chances[state] > 0) drawn = state;
    below_their_sum -= chances[state];
  }
  return drawn;
}

}  // namespace

TableStates::TableStates(const Network& untied, const Plan& plan) : network_(untied) {
  table_of({});  // the total comes first
  std::map<Product, std::uint32_t> clamped_numbers;
  const auto add = [&](const Product& product, std::uint32_t term, std::vector<Part>& parts) {
    Potential free;
    Product clamped;
    for (const Literal literal : product)
      plan.step_of[literal.unit] == kNone ? clamped.push_back(literal) : free.units.push_back(literal.unit);
    const auto known = clamped_numbers.try_emplace(clamped, clamped_products_.size());
    if (known.second) clamped_products_.push_back(clamped);
    const std::size_t start = table_of(free.units);
    free.for_entries(untied, product, [&](std::size_t entry, double sign) {
      parts.push_back(
          {static_cast<std::uint32_t>(start + entry), term, known.first->second, static_cast<float>(sign)});
    });
  };
  for (const Edge& edge : untied.edges) add({{edge.a}, {edge.b}}, edge.weight.parameter, parts_);
  for (const Term& term : untied.terms) add(term.literals, term.weight.parameter, parts_);
  for (UnitId unit = 0; unit < untied.unit_count(); ++unit) {
    if (!untied.biases[unit].absent()) add({{unit}}, untied.biases[unit].parameter, parts_);
  }
  for (const Product& product : untied.forbidden) add(product, kNone, zeros_);

  for (std::uint32_t step = 0; step < plan.steps.size(); ++step) {
    Potential result;
    for (const std::uint32_t neighbour : plan.neighbours(step))
      result.units.push_back(plan.steps[neighbour].unit);
    std::ranges::sort(result.units);
    removals_.push_back(
        {plan.steps[step].unit, result.units, table_of(result.units), result.entries(untied)});
  }
  std::vector<std::vector<std::vector<UnitId>>> taken(plan.steps.size());
  const auto step_of = [&](UnitId unit) { return plan.step_of[unit]; };
  for (const auto& [units, start] : table_starts_) {
    if (!units.empty()) taken[step_of(std::ranges::min(units, {}, step_of))].push_back(units);
  }
  for (std::size_t step = 0; step < taken.size(); ++step) list_sources(removals_[step], taken[step]);
}

std::size_t TableStates::table_of(const std::vector<UnitId>& units) {
  const auto [table, added] = table_starts_.try_emplace(units, entries_);
  if (added) entries_ += Potential{units}.entries(network_);
  return table->second;
}

void TableStates::list_sources(Removal& removal, const std::vector<std::vector<UnitId>>& tables) {
  removal.tables = tables.size();
  for (const std::vector<UnitId>& units : tables) removal.sources.push_back(table_of(units));
  const auto extend = [&](UnitId unit) {
    add_slower_index(removal.sources, tables.size(), network_.state_counts[unit],
                     [&](std::size_t table) { return Potential{tables[table]}.stride(network_, unit); });
  };
  extend(removal.unit);
  std::for_each(removal.neighbours.rbegin(), removal.neighbours.rend(), extend);
}

bool TableStates::try_fill(const double* terms, double temperature, const double* state,
                           double* tables) const {
  double* factors = tables + entries_;
  std::ranges::transform(clamped_products_, factors,
                         [&](const Product& product) { return value_of(product, state) / temperature; });
  double size = 0;
  for (const Part& part : parts_) {
    const double amount = terms[part.term] * factors[part.clamped] * part.sign;
    tables[part.entry] += amount;
    size += std::abs(amount);
  }
  for (const Part& zero : zeros_) {
    if (factors[zero.clamped] != 0) tables[zero.entry] = -HUGE_VAL;
  }
  return size <= kLargestSize;
}

double TableStates::exponents(const Removal& removal, std::size_t entry, double clamp, const double* tables,
                              double* out) const {
  const std::uint32_t states = network_.state_counts[removal.unit];
  const std::uint32_t* source = removal.sources.data() + (entry * states * removal.tables);
  const std::uint32_t only = std::isnan(clamp) ? kNone : Network::state_of(clamp);
  double largest = -HUGE_VAL;
  for (std::uint32_t state = 0; state < states; ++state) {
    double sum = only == kNone || only == state ? 0 : -HUGE_VAL;
    for (std::size_t left = removal.tables; left > 0; --left) sum += tables[*source++];
    out[state] = sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

void TableStates::find(const StateRows& rows, std::size_t row, std::vector<double>& scratch) const {
  const std::span state(rows.states + (row * network_.unit_count()), network_.unit_count());
  const bool draws = rows.seeds != nullptr;
  scratch.assign(entries_ + clamped_products_.size(), 0);
  double* tables = scratch.data();
  if (!try_fill(rows.terms + (row * network_.values.size()), rows.temperature, state.data(), tables))
    return std::fill(state.begin(), state.end(), NAN);

  std::array<double, kMaxStates> room{};
  for (const Removal& removal : removals_) {
    const std::span own(room.data(), network_.state_counts[removal.unit]);
    for (std::size_t entry = 0; entry < removal.entries; ++entry) {
      const double largest = exponents(removal, entry, state[removal.unit], tables, own.data());
      tables[removal.result + entry] +=
          draws && largest > -HUGE_VAL ? largest + std::log(exponentiate(own, largest)) : largest;
    }
  }
  if (tables[0] == -HUGE_VAL) return std::fill(state.begin(), state.end(), NAN);

  RandomStream random(draws ? rows.seeds[row] : 0);
  for (std::size_t step = removals_.size(); step-- > 0;) {
    const Removal& removal = removals_[step];
    std::size_t entry = 0;
    for (const UnitId unit : removal.neighbours)
      entry = (entry * network_.state_counts[unit]) + Network::state_of(state[unit]);
    const std::span own(room.data(), network_.state_counts[removal.unit]);
    const double largest = exponents(removal, entry, state[removal.unit], tables, own.data());
    const std::uint32_t chosen = draws ? draw_from(own, random.uniform() * exponentiate(own, largest))
                                       : std::ranges::find(own, largest) - own.begin();
    state[removal.unit] = network_.value_of(removal.unit, chosen);
  }
}

}  // namespace bmc
