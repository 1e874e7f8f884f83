#include "compiler/formula/formula.hpp"

#include <algorithm>

namespace bmc::formula {

NodeId Formula::intern(const Node& node) {
  const auto [entry, added] = ids_.try_emplace(node, nodes_.size());
  if (added) nodes_.push_back(node);
  return entry->second;
}

NodeId Formula::add(NodeId a, NodeId b) {
  if (is(a, 0)) return b;
  if (is(b, 0)) return a;
  // Derivatives negate by subtracting from zero.
  if (nodes_[b].operation == Operation::Subtract && is(nodes_[b].left, 0))
    return subtract(a, nodes_[b].right);
  if (nodes_[a].operation == Operation::Subtract && is(nodes_[a].left, 0))
    return subtract(b, nodes_[a].right);
  return apply(Operation::Add, std::min(a, b), std::max(a, b));
}

NodeId Formula::subtract(NodeId a, NodeId b) {
  return is(b, 0) ? a : apply(Operation::Subtract, a, b);
}

NodeId Formula::multiply(NodeId a, NodeId b) {
  if (is(a, 1) || is(b, 0)) return b;
  if (is(b, 1) || is(a, 0)) return a;
  return apply(Operation::Multiply, std::min(a, b), std::max(a, b));
}

}  // namespace bmc::formula
