// The terms of H as a kernel numbers them, and how their weights come from the parameters.
#pragma once

#include <vector>

#include "compiler/lower/program.hpp"
#include "runtime/model/network.hpp"

namespace bmc::lower {

inline constexpr std::uint32_t kGroupTerms = 8;

// Edges come first, then the biases that are present, then two constants that pad and extend sums.
struct Terms {
  explicit Terms(const Network& network);

  [[nodiscard]] std::uint32_t zero() const { return count; }
  [[nodiscard]] std::uint32_t one() const { return count + 1; }
  [[nodiscard]] std::size_t count_with_constants() const { return std::size_t{count} + 2; }

  std::uint32_t count = 0;
  std::vector<std::uint32_t> bias_of;  // for each unit, its term or kNone

  // Terms with parameters of their own, as (term, parameter): the first of each group of consecutive ones,
  // and those left over. The second order has the groups that share units together.
  std::vector<std::uint32_t> own_groups;
  std::vector<std::uint32_t> own_groups_by_unit;
  std::vector<std::uint32_t> own_singles;

  // The terms of tied parameter p are tied[first_tied[p]] up to tied[first_tied[p + 1]].
  std::vector<std::uint32_t> first_tied{0};
  std::vector<std::uint32_t> tied;
  std::vector<double> tied_coefficients;
  std::vector<std::uint32_t> fixed;
  std::vector<double> fixed_values;

  std::vector<Slot> visible_slot;  // for each unit; kNone if it is hidden
  Slot visible_end = kFirstVisibleSlot;
};

}  // namespace bmc::lower
