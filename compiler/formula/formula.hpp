// Symbolic arithmetic: a graph of small nodes, simplified and value-numbered as they are made.
#pragma once

#include <cstdint>
#include <map>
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
  auto operator<=>(const Node&) const = default;
};

// Operands always have smaller ids than their users.
class Formula {
 public:
  NodeId constant(double value) { return intern({.constant = value}); }
  NodeId input(std::uint32_t number) { return intern({Operation::Input, number}); }
  NodeId add(NodeId a, NodeId b);
  NodeId subtract(NodeId a, NodeId b);
  NodeId multiply(NodeId a, NodeId b);
  NodeId apply(Operation operation, NodeId a, NodeId b = 0) { return intern({operation, a, b}); }

  [[nodiscard]] Node operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] bool is(NodeId id, double value) const { return nodes_[id] == Node{.constant = value}; }

 private:
  NodeId intern(const Node& node);

  std::vector<Node> nodes_;
  std::map<Node, NodeId> ids_;
};

}  // namespace bmc::formula
