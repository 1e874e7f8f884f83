#include "compiler/lower/wide.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bmc::lower {

WideProgram lower_wide_tables(const plan::WideTables& tables,
                              const std::function<std::span<const Slot>(std::uint32_t)>& own_slots,
                              const std::vector<Slot>& clamp_slots) {
  const Plan& plan = tables.slicing.plan;
  WideProgram program{.arena_bytes = tables.schedule.bytes, .width = plan.width()};
  for (const UnitId unit : tables.slicing.units) program.sliced_clamps.push_back(clamp_slots[unit]);
  const auto count_tasks = [&](std::uint64_t bits, double times) {
    if (bits >> plan::kBlockBits != 0)
      program.tasks += std::ldexp(times, std::popcount(bits >> plan::kBlockBits));
  };
  for (std::size_t index = 0; index < tables.schedule.actions.size(); ++index) {
    const plan::TableAction& action = tables.schedule.actions[index];
    const Step& step = plan.steps[action.step];
    const bool first_pass = index < tables.schedule.first_reverse;
    std::vector<std::uint32_t>& words = first_pass ? program.forward : program.reverse;
    words.insert(words.end(), {action.reverse ? 1U : 0U, step.width, action.table, action.tape,
                               clamp_slots[step.unit], static_cast<std::uint32_t>(action.children.size())});
    std::ranges::copy(own_slots(action.step), std::back_inserter(words));
    count_tasks((std::uint64_t{1} << step.width) - 1, first_pass && !program.sliced_clamps.empty() ? 2 : 1);
    for (const auto& [child, place] : action.children) {
      std::uint32_t bits = 0;
      for (const std::uint32_t neighbour : plan.neighbours(child).subspan(1))
        bits |= 1U << (step.width - 1 - plan.arm(action.step, neighbour));
      words.insert(words.end(), {place, bits});
      if (action.reverse) count_tasks(bits, 1);
    }
  }
  program.tasks = std::ldexp(program.tasks, static_cast<int>(program.sliced_clamps.size()));
  program.across_ranks = tables.across_ranks;
  return program;
}

}  // namespace bmc::lower
