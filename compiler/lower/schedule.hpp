// Orders a plan's steps for the machine. Any order that puts children before their parent gives the same
// sums.
#pragma once

#include <vector>

#include "runtime/graph/plan.hpp"

namespace bmc::lower {

struct ScheduledStep {
  std::uint32_t step;
  std::uint32_t level;  // steps of one level in a tile do not depend on each other
};

// Few enough steps that their slots stay in the cache, by ascending level.
using Tile = std::vector<ScheduledStep>;

std::vector<Tile> schedule(const Plan& plan, const std::vector<std::vector<std::uint32_t>>& children);

}  // namespace bmc::lower
