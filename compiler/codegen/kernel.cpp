#include "compiler/codegen/kernel.hpp"

#include <algorithm>
#include <utility>

#include "compiler/lower/lower.hpp"

namespace bmc::codegen {
namespace {

// Two vectors of rows at once hide latency and halve the sums over lanes, until their slots outgrow the
// caches.
constexpr std::size_t kMostSlotsPaired = 1 << 17;

// Below this, one row is quick even with its spare lanes, and a second pass would only slow compilation.
constexpr std::size_t kLeastUnitsRowByRow = 300;

// The input layers take this many rows at a time, or fewer if their inputs and drives would leave the cache.
constexpr std::size_t kMostPanelRows = 128;
constexpr std::size_t kPanelNumbers = 1 << 15;

}  // namespace

Kernel::Kernel(const Network& machine, const plan::Strategy& strategy, KernelOptions wanted)
    : network(machine),
      options(std::move(wanted)),
      per_row_params(strategy.workload.per_row_params),
      ranks(strategy.planning.ranks),
      terms(network),
      inputs(network.inputs()),
      output_count(network.outputs().size()),
      planar(strategy.planar_phases()) {
  const auto add_program = [&](const plan::FittedPlan& plan, bool masked) {
    const lower::Slot first = programs.empty() ? terms.given_end : programs.back().couplings_end;
    programs.push_back(lower::lower(network, terms, plan, masked, first));
  };
  const std::vector<plan::Phase>& phases = strategy.phases;
  for (std::size_t index = 0; index < phases.size(); ++index) {
    if (!phases[index].plan) continue;
    if (!repeats_previous(phases, index)) add_program(*phases[index].plan, false);
    program_indices.at(static_cast<std::size_t>(phases[index].clamping)) = programs.size() - 1;
  }
  if (strategy.any_clamps) {
    program_indices.back() = programs.size();
    add_program(*strategy.any_clamps, true);
  }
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
  const bool small = programs[0].slot_count <= kMostSlotsPaired;
  return variant.lanes * (variant.lanes > 2 && small ? 2 : 1);
}

bool Kernel::has_wide_tables() const {
  return std::ranges::any_of(programs,
                             [](const lower::Program& program) { return program.wide.has_value(); });
}

bool Kernel::pairs_phases() const {
  return program_for(Clamping::Inputs) == 0 && !has_wide_tables() &&
         (network.objective == Objective::Conditional || inputs.empty());
}

Layout Kernel::layout(unsigned lanes) const {
  const auto most = [&](std::uint32_t lower::Program::* count) -> std::size_t {
    return (*std::ranges::max_element(programs, {}, count)).*count;
  };
  Layout layout{.lanes = lanes};
  const auto reserve = [&](std::size_t numbers) {
    const std::size_t lines = ((numbers * sizeof(double)) + kWorkspaceAlignment - 1) / kWorkspaceAlignment;
    return std::exchange(layout.size, layout.size + (lines * kWorkspaceAlignment));
  };
  const std::size_t term_count = terms.first_spare() + most(&lower::Program::spare_terms);
  const std::size_t seeds = lanes > 1 ? most(&lower::Program::couplings_end) : 0;
  layout.fetch_cursors = reserve(2);
  layout.shared_terms = reserve(term_count);
  layout.row_terms = reserve(per_row_params ? term_count * lanes : 0);
  layout.slots = reserve(most(&lower::Program::slot_count) * lanes);
  layout.exponents = reserve(most(&lower::Program::slot_count) * lanes);
  for (std::size_t* region : {&layout.plain_seeds, &layout.seed_mantissas, &layout.seed_exponents})
    *region = reserve(seeds);
  layout.seed_totals = reserve(2 * programs.size() * lower::kFirstVisibleSlot);

  const std::size_t drives = terms.given_end - terms.visible_end;
  const std::size_t panel =
      std::min({kMostPanelRows, 8 * inputs.size(), kPanelNumbers / (1 + inputs.size() + drives)});
  layout.panel_rows = lanes == 1 ? 1 : std::max<std::size_t>(1, panel / lanes) * lanes;
  layout.drives = reserve(layout.panel_rows * drives);
  layout.matrix = reserve(terms.layers.empty() ? 0 : terms.layers[0].edges.size());
  std::size_t plane = 0;
  for (const lower::Program& program : programs)
    plane = std::max(plane, program.wide && lanes == 1 ? program.wide->plane_bytes : 0);
  layout.arena = reserve(2 * plane / sizeof(double));  // for mantissas and exponents
  return layout;
}

std::size_t Kernel::workspace_size() const {
  if (programs.empty()) return 1;
  return std::max(across_rows ? layout(block_rows(options.variants.back())).size : 0,
                  row_by_row ? layout(1).size : 0) +
         kWorkspaceAlignment;
}

}  // namespace bmc::codegen
