// Lays out the tables of a plan for the passes over lanes.
#include <algorithm>
#include <utility>

#include "runtime/solve/reference/lane_passes.hpp"

namespace bmc {
namespace {

// For each state of the parent's neighbours, the entry of a step's result in which the parent has its first.
std::vector<std::uint32_t> entries_for_parent(const Plan& plan, std::uint32_t step) {
  std::vector<std::uint32_t> entries{0};
  std::span own = plan.neighbours(step).subspan(1);
  std::size_t stride = plan.steps[plan.parent(step)].states;
  for (const std::uint32_t neighbour : plan.neighbours(plan.parent(step))) {
    const bool is_shared = !own.empty() && own.front() == neighbour;
    const std::size_t before = entries.size();
    for (std::size_t at = 0; at < before * (plan.steps[neighbour].states - 1); ++at)
      entries.push_back(entries[at] + (is_shared ? stride : 0));
    if (!is_shared) continue;
    stride *= plan.steps[neighbour].states;
    own = own.subspan(1);
  }
  return entries;
}

}  // namespace

std::vector<UnitId> slot_starts(const Network& network) {
  std::vector<UnitId> starts{0};
  for (const std::uint8_t count : network.state_counts)
    starts.push_back(starts.back() + (count == 0 ? 1 : count - 1));
  return starts;
}

LaneProgram::LaneProgram(const Network& slots, const Adjacency& adjacency, Plan order,
                         std::vector<UnitId> starts)
    : plan(std::move(order)),
      first_slot(starts.empty() ? slot_starts(slots) : std::move(starts)),
      children(plan.steps.size()),
      clamped_links(slots.unit_count()),
      edge_count(slots.edges.size()) {
  for (Step& step : plan.steps) step.states = first_slot[step.unit + 1] - first_slot[step.unit] + 1;
  std::vector<UnitId> unit_of;
  for (UnitId unit = 0; unit + 1 < first_slot.size(); ++unit) unit_of.resize(first_slot[unit + 1], unit);
  std::vector<std::uint32_t> place(plan.steps.size());  // of a neighbour's first slot, among all their slots
  for (std::uint32_t step = 0; step < plan.steps.size(); ++step) {
    std::size_t around = 0;
    std::size_t entries = 1;
    for (const std::uint32_t neighbour : plan.neighbours(step)) {
      place[neighbour] = std::exchange(around, around + plan.steps[neighbour].states - 1);
      entries *= plan.steps[neighbour].states;
    }
    tables.push_back(tables.back() + entries);
    joints.push_back(joints.back() + (entries * plan.steps[step].states));
    most_joint_states = std::max(most_joint_states, joints.back() - joints[step]);
    const std::size_t own = plan.steps[step].states - 1;
    is_two_state = is_two_state && own == 1;
    std::vector<std::uint32_t>& edges = arm_edges.emplace_back(around * own, kNone);
    for (std::size_t slot = 0; slot < own; ++slot) {
      for (const Adjacency::Link& link : adjacency[first_slot[plan.steps[step].unit] + slot]) {
        const UnitId unit = unit_of[link.unit];
        if (const std::uint32_t other = plan.step_of[unit]; other != kNone && other > step)
          edges[((place[other] + link.unit - first_slot[unit]) * own) + slot] = link.edge;
      }
    }
  }
  for (std::uint32_t step = 0; step < plan.steps.size(); ++step) {
    if (plan.parent(step) != kNone)
      children[plan.parent(step)].push_back({tables[step], entries_for_parent(plan, step), step});
  }
  const auto is_clamped = [&](UnitId slot) { return plan.step_of[unit_of[slot]] == kNone; };
  for (UnitId slot = 0; slot < slots.unit_count(); ++slot) {
    if (is_clamped(slot)) clamped.push_back(slot);
    for (const Adjacency::Link& link : adjacency[slot]) {
      if (is_clamped(link.unit) && (!is_clamped(slot) || link.unit < slot))
        clamped_links[slot].push_back(link);
    }
  }
}

}  // namespace bmc
