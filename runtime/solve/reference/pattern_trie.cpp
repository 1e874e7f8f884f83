#include "runtime/solve/reference/pattern_trie.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace bmc {

PatternTrie::PatternTrie(std::span<const Pattern> patterns) {
  nodes_.reserve(2 * patterns.size());
  add_node(patterns);
}

std::uint32_t PatternTrie::add_node(std::span<const Pattern> patterns) {
  const auto varied =
      static_cast<std::uint32_t>(std::bit_width(patterns.front().bits ^ patterns.back().bits));
  const auto own = static_cast<std::uint32_t>(nodes_.size());
  nodes_.push_back({patterns.front().bits, patterns.front().score, 0, varied});
  if (varied == 0) return own;
  const auto first_one = std::ranges::partition_point(
      patterns, [&](const Pattern& pattern) { return (pattern.bits >> (varied - 1) & 1U) == 0; });
  add_node({patterns.begin(), first_one});
  const std::uint32_t ones = add_node({first_one, patterns.end()});
  nodes_[own].ones = ones;
  nodes_[own].best = std::max(nodes_[own + 1].best, nodes_[ones].best);
  return own;
}

bool PatternTrie::beats(Pattern given, std::span<const double> stakes, std::uint64_t& visits_left) const {
  struct Branch {
    std::uint32_t node;
    std::uint64_t paid;  // the differing bits whose stakes are in `needed`
    double needed;
  };
  std::array<Branch, 64>
      waiting;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read
  std::size_t count = 0;
  for (Branch at{0, 0, given.score}; visits_left > 0;) {
    --visits_left;
    const Node& node = nodes_[at.node];
    const std::uint64_t differing = (node.bits ^ given.bits) >> node.varied << node.varied;
    for (; at.paid != differing; at.paid |= (differing ^ at.paid) & -(differing ^ at.paid))
      at.needed += stakes[std::countr_zero(differing ^ at.paid)];
    if (node.best <= at.needed) {
      if (count == 0) break;
      at = waiting[--count];
      continue;
    }
    if (node.varied == 0) return true;
    const std::uint32_t bit = node.varied - 1;
    const bool is_one = (given.bits >> bit & 1U) != 0;
    // The other side is worth a visit only if the best of both could pay for this bit.
    waiting[count] = {is_one ? at.node + 1 : node.ones, differing | (std::uint64_t{1} << bit),
                      at.needed + stakes[bit]};
    count += node.best > waiting[count].needed ? 1 : 0;
    at.node = is_one ? node.ones : at.node + 1;
  }
  return false;
}

}  // namespace bmc
