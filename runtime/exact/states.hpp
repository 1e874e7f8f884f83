// Whole states, found by running the elimination backwards.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/exact/query.hpp"

namespace bmc {

// Exact, independent draws. Entry [unit * count + draw] is 1 where a free unit is on.
std::vector<std::uint8_t> draw_states(const Query& query, std::size_t count, std::uint64_t seed);

struct GroundState {
  std::vector<double> state;
  // How many states share its energy. Ties are exact only between whole numbers, so other weights give none.
  std::optional<double> log_count;
  std::optional<std::uint64_t> count;  // if it is below 2^53
};

// The query's temperature must be 1, so that whole weights stay whole.
GroundState ground_state(const Query& query);

}  // namespace bmc
