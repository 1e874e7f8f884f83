// A network in which every edge and bias has a parameter of its own, called a term. A row can then do
// without a unit, by setting that unit's terms to 0.
#pragma once

#include "runtime/model/adjacency.hpp"

namespace bmc {

// Consecutive units, without `end`.
struct UnitRange {
  UnitId first;
  UnitId end;
};

class Untied {
 public:
  explicit Untied(const Network& tied);

  // Its first terms are the edges, in their order.
  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const Adjacency& adjacency() const { return adjacency_; }

  // Whether the terms differ from the parameters of the tied network.
  [[nodiscard]] bool differs() const { return differs_; }

  void terms_from(const double* params, double* terms) const;
  void gradient_from(const double* by_term, double* by_param) const;

  // Sets the terms of these units, or the derivatives by them, to 0.
  void clear(UnitRange units, double* terms) const;

 private:
  Network network_;
  Adjacency adjacency_;
  std::vector<Weight> tied_weights_;  // for each term
  std::size_t param_count_;
  bool differs_ = false;

  // For each unit and one more, of the units from there on.
  std::vector<std::uint32_t> first_edge_;  // that starts at one of them
  std::vector<std::uint32_t> first_bias_;
  std::vector<UnitId> earliest_neighbour_;
};

}  // namespace bmc
