// The rules for +-1 units in plain doubles. Their formulas are made and unrolled while bmc itself is
// compiled, so they cost no more than if they were written out.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "runtime/rules/differentiate.hpp"

namespace bmc::formula {

// A formula and its results, without the vectors that cannot outlive compilation.
struct Listing {
  constexpr Listing(const Formula& formula, std::vector<NodeId> wanted, const std::vector<NodeId>& more = {})
      : size(formula.size()) {
    for (NodeId id = 0; id < size; ++id) nodes.at(id) = formula[id];
    std::ranges::copy(more, std::back_inserter(wanted));
    for (const NodeId id : wanted) results.at(result_count++) = id;
  }

  std::size_t size;
  std::array<Node, 64> nodes{};
  std::size_t result_count = 0;
  std::array<NodeId, 8> results{};
};

template <const Listing& kListing>
[[gnu::always_inline]] inline std::array<double, kListing.result_count> evaluate(
    std::span<const double> inputs) {
  std::array<double, kListing.size> values{};
  std::array<double, kListing.size> odds{};  // by field, of the less likely state
  const auto value_of = [&]<NodeId kId>() -> double {
    constexpr Node kNode = kListing.nodes[kId];
    if constexpr (kNode.operation == Operation::Constant) {
      return kNode.constant;
    } else if constexpr (kNode.operation == Operation::Input) {
      return inputs[kNode.left];
    } else if constexpr (kNode.operation == Operation::Add) {
      return values[kNode.left] + values[kNode.right];
    } else if constexpr (kNode.operation == Operation::Subtract) {
      return values[kNode.left] - values[kNode.right];
    } else if constexpr (kNode.operation == Operation::Multiply) {
      return values[kNode.left] * values[kNode.right];
    } else if constexpr (kNode.operation == Operation::LogSum) {
      odds[kNode.left] = std::exp(-2 * std::abs(values[kNode.left]));
      return std::abs(values[kNode.left]) + std::log1p(odds[kNode.left]);
    } else {
      static_assert(kNode.operation == Operation::Mean);  // which follows its LogSum, and is kept as P(off)
      return (values[kNode.left] > 0 ? odds[kNode.left] : 1) / (1 + odds[kNode.left]);
    }
  };
  [&]<NodeId... kIds>(std::integer_sequence<NodeId, kIds...>) {
    ((values[kIds] = value_of.template operator()<kIds>()), ...);
  }(std::make_integer_sequence<NodeId, kListing.size>{});
  return [&]<std::size_t... kIndices>(std::index_sequence<kIndices...>) {
    return std::array{values[kListing.results[kIndices]]...};
  }(std::make_index_sequence<kListing.result_count>{});
}

// Gives the rule's gains, and then its tape.
template <unsigned kNeighbours>
inline constexpr Listing kForward = [] {
  const Rule rule = decimation_rule(Coding::Bipolar, kNeighbours);
  return Listing(rule.formula, rule.gains, rule.conditional_means);
}();

template <unsigned kNeighbours>
inline constexpr Listing kReverse = [] {
  const ReverseRule rule = differentiate(decimation_rule(Coding::Bipolar, kNeighbours), Coding::Bipolar);
  return Listing(rule.formula, rule.moments);
}();

}  // namespace bmc::formula
