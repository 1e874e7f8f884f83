// A network's edges, biases and terms in one form: a weight times a product of literals.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "runtime/model/network.hpp"

namespace bmc::learn {

struct Feature {
  Weight weight;
  std::span<const Literal> literals;  // good only during a visit
};

// Visits, for each set of several units that something joins, all the features over just those units.
void for_joined_sets(const Network& network, const auto& visit) {
  auto edge = network.edges.begin();
  auto term = network.terms.begin();
  const auto last = term + static_cast<std::ptrdiff_t>(network.joint_term_count());
  std::array<Literal, 2> ends;
  std::vector<Feature> set;
  for (; edge != network.edges.end() || term != last; set.clear()) {
    if (edge != network.edges.end()) {
      ends = {Literal{edge->a}, Literal{edge->b}};
      if (term == last || !has_earlier_units(term->literals, ends)) set.push_back({edge++->weight, ends});
    }
    for (; term != last && (set.empty() || has_same_units(term->literals, set[0].literals)); ++term)
      set.push_back({term->weight, term->literals});
    visit(std::span<const Feature>(set));
  }
}

void for_joint_features(const Network& network, const auto& visit) {
  for_joined_sets(network,
                  [&](std::span<const Feature> set) { std::ranges::for_each(set, std::cref(visit)); });
}

// Those of states too.
void for_biases(const Network& network, const auto& visit) {
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const std::array literals{Literal{unit}};
    if (!network.biases[unit].absent()) visit(Feature{network.biases[unit], literals});
  }
  for (const Term& term : std::span(network.terms).subspan(network.joint_term_count()))
    visit(Feature{term.weight, term.literals});
}

inline bool has_given_values(const Network& network) {
  return std::ranges::any_of(network.parameters, &Parameter::given);
}

// The terms that differ only in the state of one unit, and have parameters of their own.
struct Family {
  UnitId unit = 0;
  Product rest;                           // the literals that they share
  std::vector<std::uint32_t> parameters;  // by state; kNone where there is no such term
};

std::vector<Family> families_of(const Network& network);

// For each parameter, the group that a penalty keeps or drops whole, or kNone if it joins no units.
// Parameters are of one group if they join the very same sets of units.
std::vector<std::uint32_t> penalty_groups(const Network& network);

}  // namespace bmc::learn
