#pragma once

#include <algorithm>
#include <bit>

#include "runtime/rules/rules.hpp"

namespace bmc::formula {

// The reverse pass through one step.
struct ReverseRule {
  // Inputs: the tape by state, then the moments of the non-empty sets of neighbours. The tape holds the
  // conditional means of a 0/1 unit. Of a +-1 unit it holds the chances of off, which a step has at hand.
  Formula formula;

  // The unit's mean, then its correlation with each neighbour.
  std::vector<NodeId> moments;
};

// A moment is the derivative of log Z by its term, so this differentiates the rule.
constexpr ReverseRule differentiate(const Rule& rule, Coding coding) {
  const Formula& forward = rule.formula;
  const auto states = static_cast<std::uint32_t>(rule.gains.size());
  ReverseRule reverse;
  Formula& f = reverse.formula;
  reverse.moments = std::vector(1 + std::countr_zero(states), f.constant(0));

  std::vector<NodeId> adjoints(forward.size(), f.constant(0));
  for (std::uint32_t set = 0; set < states; ++set) {
    adjoints[rule.gains[set]] = set == 0 ? f.constant(1) : f.input(states + set - 1);
  }
  const auto add_to = [&](NodeId id, NodeId amount) { adjoints[id] = f.add(adjoints[id], amount); };

  double scale = 1;
  for (NodeId id = forward.size(); id-- > 0;) {
    const Node node = forward[id];
    const NodeId adjoint = adjoints[id];
    if (node.operation == Operation::Add) {
      add_to(node.left, adjoint);
      add_to(node.right, adjoint);
    } else if (node.operation == Operation::Subtract) {
      add_to(node.left, adjoint);
      adjoints[node.right] = f.subtract(adjoints[node.right], adjoint);
    } else if (node.operation == Operation::Multiply) {
      // The only product in a rule is one constant on all its gains. It is applied last.
      const bool left_constant = forward[node.left].operation == Operation::Constant;
      scale = forward[left_constant ? node.left : node.right].constant;
      add_to(left_constant ? node.right : node.left, adjoint);
    } else if (node.operation == Operation::LogSum) {
      // Its adjoint is the probability of its state, and its derivative the conditional mean.
      const auto state = std::ranges::find(rule.conditional_means, node.left,
                                           [&](NodeId mean) { return forward[mean].left; });
      add_to(node.left, f.multiply(adjoint, f.input(state - rule.conditional_means.begin())));
    } else if (node.operation == Operation::Input) {
      reverse.moments[node.left] = adjoint;
    }
  }
  for (std::uint32_t index = 0; index < reverse.moments.size() && coding == Coding::Bipolar; ++index) {
    // A mean is 1 - 2 P(off), and the 1 gives the moment of a unit that is always on.
    const NodeId if_on = index == 0 ? f.constant(1) : f.input(states + (1U << (index - 1)) - 1);
    reverse.moments[index] = f.add(if_on, f.multiply(f.constant(-2 * scale), reverse.moments[index]));
  }
  return reverse;
}

}  // namespace bmc::formula
