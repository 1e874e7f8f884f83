// Gives a network its edges, biases and terms, and numbers their parameters as the ABI promises.
#pragma once

#include <optional>

#include "runtime/model/network.hpp"

namespace bmc {

class NetworkBuilder {
 public:
  // `units` has its settings, units and tied parameters. Biases start as a file that omits them has them.
  explicit NetworkBuilder(Network units, std::size_t expected_edges = 0);

  // Stands for a weight that is to get a parameter of its own. With no value, that is left to training.
  static Weight trainable(std::optional<double> value = {});

  // In any order, but each pair of units at most once. An absent weight adds no edge.
  void add_edge(UnitId a, UnitId b, Weight weight);
  void set_bias(UnitId unit, Weight weight) { network_.biases[unit] = weight; }
  // Its literals may come in any order, and may make an edge or a bias. Each product comes at most once.
  void add_term(Product literals, Weight weight);
  // A literal may be bare, unless it is of a real input. Products may repeat.
  void forbid(Product literals);

  Network build() &&;

 private:
  void add_default_state_biases();

  Network network_;
};

}  // namespace bmc
