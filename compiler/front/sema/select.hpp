// From references such as s[1][0..4] to the units and literals that they name.
#pragma once

#include <algorithm>
#include <vector>

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

// Checks the indices, in time that does not depend on the count.
std::size_t count_units(const syntax::Reference& reference, const Scope& scope);

// Ascending, each unit once.
std::vector<UnitId> select_units(const syntax::UnitSet& set, const Scope& scope);

// Likewise. A bare categorical unit gives each of its states but the first.
std::vector<Literal> select_literals(const syntax::UnitSet& set, const Scope& scope, const Network& network);

// Whether what follows its ':' is a spelling: quoted text, or a word that names no number.
bool state_is_spelled(const syntax::Reference& reference, const Scope& scope);

inline bool is_bare(const syntax::UnitSet& set) {
  return std::ranges::none_of(set.members, [](const syntax::Reference& one) { return one.state != nullptr; });
}

// Whether the text names exactly one unit, rather than a set that may happen to hold one.
bool names_one_unit(const syntax::UnitSet& set, const Scope& scope);

// Visits every pair of distinct units, one from each ascending list, once.
void for_each_pair(const std::vector<UnitId>& left, const std::vector<UnitId>& right, const auto& visit) {
  for (const UnitId a : left) {
    const bool also_right = std::ranges::binary_search(right, a);
    for (const UnitId b : right) {
      if (a == b || (a > b && also_right && std::ranges::binary_search(left, b))) continue;
      visit(std::min(a, b), std::max(a, b));
    }
  }
}

std::size_t count_pairs(const std::vector<UnitId>& left, const std::vector<UnitId>& right);

}  // namespace bmc::sema
