// Everything that a solver depends on in a network, but for its parameters' values and its temperature.
#pragma once

#include "runtime/model/network.hpp"

namespace bmc {

// Hands out references to the fields, so it serves both to write a network and to read one. It goes field by
// field, since padding could make equal networks differ. `visit_size` sees each array before its entries.
void visit_structure(auto& network, const auto& visit, const auto& visit_size, const auto& visit_weight) {
  const auto visit_all = [&](auto& array, const auto& visit_entry) {
    visit_size(array);
    for (auto& entry : array) visit_entry(entry);
  };
  const auto visit_product = [&](auto& product) {
    visit_all(product, [&](auto& literal) { visit(literal.unit, literal.state); });
  };
  visit(network.coding, network.objective, network.offset);
  visit_size(network.values);
  visit_all(network.roles, visit);
  visit_all(network.state_counts, visit);
  visit_all(network.biases, visit_weight);
  visit_all(network.edges, [&](auto& edge) {
    visit(edge.a, edge.b);
    visit_weight(edge.weight);
  });
  visit_all(network.terms, [&](auto& term) {
    visit_product(term.literals);
    visit_weight(term.weight);
  });
  visit_all(network.forbidden, visit_product);
}

}  // namespace bmc
