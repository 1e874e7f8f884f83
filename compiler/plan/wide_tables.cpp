#include "compiler/plan/wide_tables.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::plan {
namespace {

constexpr double kWorkWorthSharing = 2e6;  // joint states, about a millisecond
constexpr std::size_t kMostSlicedUnits = 40;

constexpr std::uint32_t kLeastWidthToShare = 9;

// The unit that the largest tables share. Weighing them by more than their size aims at the peak.
UnitId best_to_slice(const Plan& plan) {
  std::vector<double> shares(plan.steps.size());
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    const double size = std::pow(plan.joint_states(step), 1.5);
    for (const std::uint32_t neighbour : plan.neighbours(step))
      shares[neighbour] += plan.steps[neighbour].states > 1 ? size : 0;
  }
  return plan.steps[std::ranges::max_element(shares) - shares.begin()].unit;
}

// A table step stays one, however narrow it has become, and so must all that use its result.
Plan with_clamped(const Adjacency& adjacency, const Plan& whole, UnitId unit) {
  std::vector<bool> has_field(whole.step_of.size());
  std::vector<UnitId> order;
  for (const Step& step : whole.steps) {
    has_field[step.unit] = step.has_field;
    if (step.unit != unit) order.push_back(step.unit);
  }
  for (const Adjacency::Link& link : adjacency[unit]) has_field[link.unit] = true;
  Plan plan = make_plan(adjacency, order, has_field);
  for (std::uint32_t index = 0; index < order.size(); ++index) {
    Step& step = plan.steps[index];
    if (whole.steps[whole.step_of[step.unit]].kind == Step::Kind::Table) step.kind = Step::Kind::Table;
    if (step.kind == Step::Kind::Table && step.width > 0)
      plan.steps[plan.parent(index)].kind = Step::Kind::Table;
  }
  return plan;
}

// Edges give 0/1 units fields, so only +-1 units pass.
bool is_symmetric(const Plan& plan) {
  return plan.width() > 1 && std::ranges::none_of(plan.steps, &Step::has_field);
}

}  // namespace

std::optional<Slicing> slice_until(const Adjacency& adjacency, const Plan& plan, double most_work,
                                   const std::function<bool(const Slicing&)>& fits) {
  Slicing slicing{{}, plan};
  while (slicing.work() <= most_work) {
    if (fits(slicing)) return slicing;
    if (slicing.plan.width() == 0 || slicing.units.size() == kMostSlicedUnits) break;
    const UnitId unit = slicing.units.emplace_back(best_to_slice(slicing.plan));
    slicing.slices *= slicing.plan.steps[slicing.plan.step_of[unit]].states;
    slicing.plan = with_clamped(adjacency, slicing.plan, unit);
  }
  return std::nullopt;
}

std::optional<WideTables> fit_wide_tables(const Adjacency& adjacency, const Plan& plan,
                                          const ContractionLimits& limits, double most_work,
                                          std::size_t least_slices) {
  if (is_symmetric(plan)) {
    const UnitId unit = best_to_slice(plan);

    std::optional<WideTables> tables =
        fit_wide_tables(adjacency, with_clamped(adjacency, plan, unit), limits, most_work, least_slices);
    if (tables) tables->mirrored = unit;
    return tables;
  }
  std::optional<Fusion> fusion;
  std::optional<Schedule> schedule;
  std::optional<Slicing> slicing = slice_until(adjacency, plan, most_work, [&](const Slicing& tried) {
    const Plan& sliced = tried.plan;
    const double width = sliced.width_in_bits();
    if (tried.slices < static_cast<double>(least_slices) && sliced.work() > kWorkWorthSharing &&
        width > kLeastWidthToShare)
      return false;
    // Fusion can keep the widest tensors out of memory, but seldom many of them.
    const double bytes = std::exp2(width + 1) * limits.parts * sizeof(double);
    if (width > limits.widest || bytes > 16 * limits.memory || !sliced.uses(Step::Kind::Table)) return false;
    // A pass's scratch space holds some dozens of tiles.
    const double lines =
        std::min<double>(2.0 * limits.tile_lines, limits.memory / 2e4) / std::max(2U, limits.parts);
    const double terms = std::max<double>(2, std::ranges::max(sliced.steps, {}, &Step::states).states);
    fusion.emplace(contraction_tree(adjacency, sliced), static_cast<std::uint32_t>(std::max(lines, terms)));
    return (schedule = schedule_passes(*fusion, limits)).has_value();
  });
  if (!slicing) return std::nullopt;
  return WideTables{std::move(*slicing), std::move(fusion).value(), std::move(schedule).value(),
                    limits.parts};
}

}  // namespace bmc::plan
