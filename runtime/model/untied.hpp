// A network in which every weight has a parameter of its own, called a term. A row can then do without a
// unit, by setting that unit's terms to 0 and switching off its gate.
//
// A gate is one more input, for each unit in a forbidden product, and one more literal of those products.
// Gates must stay clamped, so with them a joint network becomes a conditional one whose inputs are outputs.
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

  // The units with gates, which follow all other units in this order.
  [[nodiscard]] const std::vector<UnitId>& gated_units() const { return gated_units_; }
  [[nodiscard]] bool has_inputs_as_outputs() const { return has_inputs_as_outputs_; }

  // Whether the terms differ from the parameters of the tied network.
  [[nodiscard]] bool differs() const { return differs_; }

  void terms_from(const double* params, double* terms) const;
  void gradient_from(const double* by_term, double* by_param) const;

  // Sets the terms of these units, or the derivatives by them, to 0.
  void clear(UnitRange units, double* terms) const;

 private:
  // Consecutive terms in several units, which start at the same one.
  struct Run {
    UnitId first_unit;
    std::uint32_t first;
    std::uint32_t end;
  };

  void index_terms(const Network& tied);

  std::vector<UnitId> gated_units_;
  bool has_inputs_as_outputs_;
  Network network_;
  Adjacency adjacency_;
  std::vector<Weight> tied_weights_;  // for each term
  std::size_t param_count_;
  bool differs_ = false;

  // For each unit and one more, of the units from there on.
  std::vector<std::uint32_t> first_edge_;  // that starts at one of them
  std::vector<std::uint32_t> first_bias_;
  std::vector<UnitId> earliest_neighbour_;
  std::vector<std::uint32_t> first_joint_term_;

  std::vector<std::vector<Run>> runs_;  // for each unit, those that start at an earlier one; empty if none
};

}  // namespace bmc
