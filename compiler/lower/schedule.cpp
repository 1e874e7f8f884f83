#include "compiler/lower/schedule.hpp"

#include <algorithm>

namespace bmc::lower {
namespace {

constexpr std::size_t kTileSlots = 256;

}  // namespace

std::vector<Tile> schedule(const Plan& plan, const std::vector<std::vector<std::uint32_t>>& children) {
  std::vector<Tile> tiles;
  std::vector<std::uint32_t> tile_of(plan.steps.size());
  std::vector<std::uint32_t> level_of(plan.steps.size());
  std::size_t slots = kTileSlots;
  for (const std::uint32_t step : plan.postorder()) {
    if (slots >= kTileSlots) {
      tiles.emplace_back();
      slots = 0;
    }
    slots += std::size_t{plan.steps[step].kind == Step::Kind::Table ? 2U : 1U}
             << std::min(plan.steps[step].width, 8U);
    tile_of[step] = tiles.size();
    for (const std::uint32_t child : children[step]) {
      if (tile_of[child] == tile_of[step]) level_of[step] = std::max(level_of[step], level_of[child] + 1);
    }
    tiles.back().push_back({step, level_of[step]});
  }
  for (Tile& tile : tiles) {
    std::ranges::stable_sort(
        tile, {}, [&](ScheduledStep at) { return std::pair(at.level, plan.steps[at.step].width); });
  }
  return tiles;
}

}  // namespace bmc::lower
