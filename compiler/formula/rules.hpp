// The decimation rules of Rüger, Weinberger and Wittchen, written once. `bmc explain` prints them, and the
// reverse sweep and the ratio domain are derived from them.
#pragma once

#include "compiler/formula/formula.hpp"
#include "runtime/network/network.hpp"

namespace bmc::formula {

// What summing out one unit does. A set of its neighbours is a bit mask, and so is a state of them.
struct Rule {
  // Input 0 is the unit's field, and input 1 + j its weight to neighbour j, each divided by T.
  Formula formula;

  // By set: what the term in the product of those neighbours gains. The empty set's term is log Z, a single
  // neighbour's is its field, and a pair's is their weight.
  std::vector<NodeId> gains;

  // By state: the unit's mean given its neighbours. This is all that the reverse sweep needs to be told.
  std::vector<NodeId> conditional_means;
};

// With +-1 units the bias is a neighbour like any other. So a neighbour can stand in for a missing bias:
// its weight takes the place of the field, and "fields" gained are weights to it. That makes one neighbour
// the series rule (eq. 8), and two the star-triangle rule (eq. 9).
Rule decimation_rule(Coding coding, unsigned neighbours);

// The reverse sweep through one step.
struct ReverseRule {
  // Inputs: the tape by state, then the moments of the non-empty sets of neighbours. The tape holds the
  // conditional means of a 0/1 unit. Of a +-1 unit it holds the chances of off, which a step has at hand.
  Formula formula;

  // The unit's mean, then its correlation with each neighbour.
  std::vector<NodeId> moments;
};

// A moment is the derivative of log Z by its term, so this differentiates the rule.
ReverseRule differentiate(const Rule& rule, Coding coding);

// The rule for exponentials of 0/1 terms. Gains become factors, and no exp or log remains.
Rule ratio_rule(unsigned neighbours);

// The same for a +-1 unit with three neighbours and no field. Input 0 is not used, and the conditional
// means are those with neighbour 0 on, where it stands in for the bias.
Rule ratio_star_rule();

}  // namespace bmc::formula
