// Symbolic arithmetic: a graph of small nodes, simplified and value-numbered as they are made.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace bmc::formula {

using NodeId = std::uint32_t;

enum class Operation : std::uint8_t {
  Constant,
  Input,
  Add,
  Subtract,
  Multiply,
  Reciprocal,
  SquareRoot,

  // Summing out a unit whose local field is x, in the log domain. With +-1 units these are log(2 cosh x)
  // and its derivative tanh x; with 0/1 units, log(1 + e^x) and the logistic function.
  LogSum,
  Mean,

  // The same in the ratio domain, where t = e^x is the odds of on: the mass 1 + t, and the mean given t
  // and 1 / mass.
  Mass,
  MeanFromOdds,
};

struct Node {
  Operation operation = Operation::Constant;
  NodeId left = 0;  // for an Input, its number
  NodeId right = 0;
  double constant = 0;
  bool operator==(const Node&) const = default;
};

// Operands always have smaller ids than their users.
class Formula {
 public:
  constexpr NodeId constant(double value) { return intern({.constant = value}); }
  constexpr NodeId input(std::uint32_t number) { return intern({Operation::Input, number}); }
  constexpr NodeId add(NodeId a, NodeId b);
  constexpr NodeId subtract(NodeId a, NodeId b);
  constexpr NodeId multiply(NodeId a, NodeId b);
  constexpr NodeId apply(Operation operation, NodeId a, NodeId b = 0) { return intern({operation, a, b}); }

  [[nodiscard]] constexpr Node operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] constexpr std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] constexpr bool is(NodeId id, double value) const {
    return nodes_[id] == Node{.constant = value};
  }

 private:
  // A rule has some dozens of nodes.
  constexpr NodeId intern(const Node& node) {
    const auto id = static_cast<NodeId>(std::ranges::find(nodes_, node) - nodes_.begin());
    if (id == nodes_.size()) nodes_.push_back(node);
    return id;
  }

  std::vector<Node> nodes_;
};

constexpr NodeId Formula::add(NodeId a, NodeId b) {
  if (is(a, 0)) return b;
  if (is(b, 0)) return a;
  // Derivatives negate by subtracting from zero.
  if (nodes_[b].operation == Operation::Subtract && is(nodes_[b].left, 0))
    return subtract(a, nodes_[b].right);
  if (nodes_[a].operation == Operation::Subtract && is(nodes_[a].left, 0))
    return subtract(b, nodes_[a].right);
  return apply(Operation::Add, std::min(a, b), std::max(a, b));
}

constexpr NodeId Formula::subtract(NodeId a, NodeId b) {
  return is(b, 0) ? a : apply(Operation::Subtract, a, b);
}

constexpr NodeId Formula::multiply(NodeId a, NodeId b) {
  if (is(a, 1) || is(b, 0)) return b;
  if (is(b, 1) || is(a, 0)) return a;
  return apply(Operation::Multiply, std::min(a, b), std::max(a, b));
}

}  // namespace bmc::formula
