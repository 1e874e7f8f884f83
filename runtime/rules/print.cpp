#include "runtime/rules/print.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace bmc::formula {
namespace {

// The coefficient of each Input or LogSum in a linear formula, in the order in which the rule made them.
void collect(const Formula& f, NodeId id, double scale, std::map<NodeId, double>& terms) {
  const Node node = f[id];
  if (node.operation == Operation::Add || node.operation == Operation::Subtract) {
    collect(f, node.left, scale, terms);
    collect(f, node.right, node.operation == Operation::Add ? scale : -scale, terms);
  } else if (node.operation == Operation::Multiply) {
    const bool left_constant = f[node.left].operation == Operation::Constant;
    collect(f, left_constant ? node.right : node.left,
            scale * f[left_constant ? node.left : node.right].constant, terms);
  } else {
    terms[id] += scale;
  }
}

std::map<NodeId, double> terms_of(const Formula& f, NodeId id) {
  std::map<NodeId, double> terms;
  collect(f, id, 1, terms);
  return terms;
}

std::string print_field(const Formula& f, NodeId id, std::span<const std::string> names) {
  std::vector<std::string> parts(names.size());
  for (const auto& [input, sign] : terms_of(f, id)) {
    const std::uint32_t number = f[input].left;
    parts[number] = number == 0 ? names[0] : fmt::format(" {} {}", sign > 0 ? '+' : '-', names[number]);
  }
  return fmt::to_string(fmt::join(parts, ""));
}

}  // namespace

std::string print_gain(const Rule& rule, unsigned set, Coding coding,
                       std::span<const std::string> input_names) {
  const Formula& f = rule.formula;
  const bool bipolar = coding == Coding::Bipolar;
  std::vector<std::string> above;
  std::vector<std::string> below;
  double divisor = 1;
  for (const auto& [sum, coefficient] : terms_of(f, rule.gains[set])) {
    const std::string field = print_field(f, f[sum].left, input_names);
    std::vector<std::string>& side = coefficient > 0 ? above : below;
    side.insert(side.begin(), bipolar ? fmt::format("cosh({})", field) : fmt::format("(1 + exp({}))", field));
    divisor = 1 / std::abs(coefficient);
  }

  std::string argument = fmt::to_string(fmt::join(above, " "));
  if (below.size() == 1) argument += " / " + below[0];
  if (below.size() > 1) argument += fmt::format(" / ({})", fmt::join(below, " "));
  const bool bracketed = !bipolar && above.size() + below.size() == 1;
  // The 2 of each 2 cosh cancels, except in the partition sum.
  return fmt::format("{}log{}{}", bipolar && below.empty() ? "log(2) + " : "",
                     bracketed ? argument : "(" + argument + ")",
                     divisor == 1 ? "" : fmt::format(" / {}", divisor));
}

}  // namespace bmc::formula
