#include "compiler/codegen/kernel.hpp"

#include <algorithm>
#include <utility>

#include "compiler/codegen/ops/wide_tables.hpp"
#include "compiler/lower/lower.hpp"

namespace bmc::codegen {
namespace {

// Straight-line code costs LLVM time for every operation, and loops cost it none.
constexpr std::size_t kMostStraightLineOperations = 220;

// Two vectors of rows at once hide latency and halve the sums over lanes, until their slots outgrow the
// caches.
constexpr std::size_t kMostSlotsPaired = 1 << 17;

std::size_t count_operations(const std::vector<lower::Program>& programs) {
  std::size_t count = 0;
  for (const lower::Program& program : programs) {
    count += program.seed.operation_count() + program.forward.operation_count() +
             program.reverse.operation_count();
  }
  return count;
}

}  // namespace

Kernel::Kernel(const Network& machine, const plan::Strategy& strategy, KernelOptions wanted)
    : network(machine),
      options(std::move(wanted)),
      per_row_params(strategy.workload.per_row_params),
      ranks(strategy.planning.ranks),
      adjacency(network),
      terms(network),
      inputs(network.inputs()),
      output_count(network.outputs().size()) {
  const std::vector<plan::Phase>& phases = strategy.phases;
  for (std::size_t index = 0; index < phases.size(); ++index) {
    if (!phases[index].plan) continue;
    if (!repeats_previous(phases, index))
      programs.push_back(lower::lower(network, adjacency, terms, *phases[index].plan, false));
    program_indices.at(static_cast<std::size_t>(phases[index].clamping)) = programs.size() - 1;
  }
  if (strategy.any_clamps) {
    program_indices.back() = programs.size();
    programs.push_back(lower::lower(network, adjacency, terms, *strategy.any_clamps, true));
  }
  straight_line = !has_wide_tables() && count_operations(programs) <= kMostStraightLineOperations;
  across_rows = !strategy.workload.single_row &&
                std::ranges::any_of(programs, [](const lower::Program& program) { return !program.wide; });
  row_by_row = !across_rows || has_wide_tables() || network.unit_count() >= kLeastUnitsRowByRow;
}

std::array<bool, 4> Kernel::coverage() const {
  std::array<bool, 4> covered{};
  std::ranges::transform(program_indices, covered.begin(),
                         [](std::uint32_t index) { return index != kNone; });
  return covered;
}

unsigned Kernel::block_rows(const Variant& variant) const {
  const bool small =
      std::ranges::max_element(programs, {}, &lower::Program::slot_count)->slot_count <= kMostSlotsPaired;
  return variant.lanes * (variant.lanes > 2 && small && !straight_line ? 2 : 1);
}

bool Kernel::has_wide_tables() const {
  return std::ranges::any_of(programs,
                             [](const lower::Program& program) { return program.wide.has_value(); });
}

Layout Kernel::layout(unsigned lanes) const {
  const std::size_t slots = std::ranges::max_element(programs, {}, &lower::Program::slot_count)->slot_count;
  const std::size_t seeds = std::ranges::max_element(programs, {}, &lower::Program::seeded_end)->seeded_end;
  Layout layout{.lanes = lanes};
  const auto reserve = [&](std::size_t numbers) {
    const std::size_t lines = ((numbers * sizeof(double)) + kWorkspaceAlignment - 1) / kWorkspaceAlignment;
    return std::exchange(layout.size, layout.size + (lines * kWorkspaceAlignment));
  };
  layout.seeded_program = reserve(1);
  layout.fetch_cursors = reserve(2);
  layout.shared_terms = reserve(terms.count_with_constants());
  layout.shared_seeds = reserve(seeds);
  layout.slots = reserve(slots * lanes);
  layout.slot_errors = reserve(slots * lanes);
  layout.weighted_clamps = reserve(
      std::size_t{std::ranges::max_element(programs, {}, &lower::Program::clamped_end)->clamped_end} * lanes);
  layout.row_terms = reserve(per_row_params ? terms.count_with_constants() * lanes : 0);
  std::size_t scratch = 0;
  std::size_t arena = 0;
  for (const lower::Program& program : programs) {
    if (!program.wide || lanes > 1) continue;
    scratch = std::max(scratch, wide_scratch_numbers(program.wide->width));
    arena = std::max(arena, program.wide->arena_bytes);
  }
  layout.table_scratch = reserve(scratch);
  layout.arena = reserve(arena / sizeof(double));
  return layout;
}

std::size_t Kernel::workspace_size() const {
  if (programs.empty()) return 1;
  return std::max(across_rows ? layout(block_rows(options.variants.back())).size : 0,
                  row_by_row ? layout(1).size : 0) +
         kWorkspaceAlignment;
}

}  // namespace bmc::codegen
