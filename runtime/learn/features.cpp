#include "runtime/learn/features.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

namespace bmc::learn {

std::vector<Family> families_of(const Network& network) {
  std::vector<Family> families;
  std::map<std::pair<UnitId, Product>, std::size_t> places;  // of the families in one set of units
  for (const Product* last = nullptr; const auto& [literals, weight] : network.terms) {
    if (last != nullptr && !has_same_units(*last, literals)) places.clear();
    last = &literals;
    if (!network.is_own(weight)) continue;
    for (const Literal literal : literals) {
      if (literal.bare()) continue;
      Product rest = literals;
      std::erase(rest, literal);
      const auto [place, is_new] = places.try_emplace({literal.unit, rest}, families.size());
      if (is_new)
        families.push_back(
            {literal.unit, std::move(rest), std::vector(network.state_counts[literal.unit], kNone)});
      families[place->second].parameters[literal.state] = weight.parameter;
    }
  }
  return families;
}

// Each set splits the groups so far into the parameters that it uses and the rest.
std::vector<std::uint32_t> penalty_groups(const Network& network) {
  std::vector<std::uint32_t> groups(network.values.size(), kNone);
  std::uint32_t count = 0;
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> split_off;
  for_joined_sets(network, [&](std::span<const Feature> set) {
    const std::uint32_t before = count;
    split_off.clear();
    for (const auto& [weight, literals] : set) {
      if (weight.fixed() || weight.coefficient == 0) continue;
      std::uint32_t& group = groups[weight.parameter];
      if (group != kNone && group >= before) continue;
      const auto [entry, is_new] = split_off.try_emplace(group, count);
      count += is_new ? 1 : 0;
      group = entry->second;
    }
  });
  return groups;
}

}  // namespace bmc::learn
