#include "compiler/formula/rules.hpp"

namespace bmc::formula {

Rule decimation_rule(Coding coding, unsigned neighbours) {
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

}  // namespace bmc::formula
