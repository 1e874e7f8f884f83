// The decimation rules of Rüger, Weinberger and Wittchen, written once. Kernels and the sampler evaluate
// them, `bmc explain` prints them, and the reverse pass and the ratio domain are derived from them.
#pragma once

#include "runtime/model/network.hpp"
#include "runtime/rules/formula.hpp"

namespace bmc::formula {

// What summing out one unit does. A set of its neighbours is a bit mask, and so is a state of them.
struct Rule {
  // Input 0 is the unit's field, and input 1 + j its weight to neighbour j, each divided by T.
  Formula formula;

  // By set: what the term in the product of those neighbours gains. The empty set's term is log Z, a single
  // neighbour's is its field, and a pair's is their weight.
  std::vector<NodeId> gains;

  // By state: the unit's mean given its neighbours. This is all that the reverse pass needs to be told.
  std::vector<NodeId> conditional_means;
};

// With +-1 units the bias is a neighbour like any other. So a neighbour can stand in for a missing bias:
// its weight takes the place of the field, and "fields" gained are weights to it. That makes one neighbour
// the series rule (eq. 8), and two the star-triangle rule (eq. 9).
constexpr Rule decimation_rule(Coding coding, unsigned neighbours) {
  const bool bipolar = coding == Coding::Bipolar;
  Rule rule;
  Formula& f = rule.formula;
  const unsigned states = 1U << neighbours;
  for (unsigned state = 0; state < states; ++state) {
    NodeId field = f.input(0);
    for (unsigned j = 0; j < neighbours; ++j) {
      if ((state >> j & 1U) != 0) {
        field = f.add(field, f.input(1 + j));
      } else if (bipolar) {
        field = f.subtract(field, f.input(1 + j));
      }
    }
    rule.gains.push_back(f.apply(Operation::LogSum, field));
    rule.conditional_means.push_back(f.apply(Operation::Mean, field));
  }

  // Expand that function of the state in products of units: the Walsh transform for +-1, Möbius's for 0/1.
  for (unsigned bit = 1; bit < states; bit *= 2) {
    for (unsigned state = 0; state < states; ++state) {
      if ((state & bit) != 0) continue;
      const NodeId off = rule.gains[state];
      const NodeId on = rule.gains[state | bit];
      rule.gains[state] = bipolar ? f.add(on, off) : off;
      rule.gains[state | bit] = f.subtract(on, off);
    }
  }
  if (bipolar) {
    for (NodeId& gain : rule.gains) gain = f.multiply(f.constant(1.0 / states), gain);
  }
  return rule;
}

// The rule for exponentials of 0/1 terms. Gains become factors, and no exp or log remains.
Rule ratio_rule(unsigned neighbours);

// The same for a +-1 unit with three neighbours and no field. Input 0 is not used, and the conditional
// means are those with neighbour 0 on, where it stands in for the bias.
Rule ratio_star_rule();

}  // namespace bmc::formula
