#include "runtime/graph/plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bmc {
namespace {

// Each potential joins the first of its units to the others, which fills in the rest.
OrderedGraph ordered_graph(const Adjacency& adjacency, std::size_t units, std::span<const UnitId> order,
                           std::span<const Potential> potentials,
                           std::span<const std::uint32_t> first_steps) {
  if (potentials.empty()) return {adjacency, units, order, &Adjacency::Link::unit};
  Graph graph(units);
  for (const UnitId unit : order) {
    for (const Adjacency::Link& link : adjacency[unit]) graph[unit].push_back(link.unit);
  }
  for (std::size_t index = 0; index < potentials.size(); ++index) {
    for (const UnitId unit : potentials[index].units) {
      const UnitId first = order[first_steps[index]];
      if (unit == first) continue;
      graph[first].push_back(unit);
      graph[unit].push_back(first);
    }
  }
  return {graph, units, order};
}

void take_potentials(Plan& plan, const Adjacency& adjacency, std::span<const UnitId> order) {
  if (adjacency.potentials.empty()) return;
  std::vector<std::uint32_t> step_of(adjacency.state_counts.size(), kNone);
  for (std::uint32_t step = 0; step < order.size(); ++step) step_of[order[step]] = step;
  std::vector<Potential> all =
      with_free_units(adjacency.potentials, [&](UnitId unit) { return step_of[unit] != kNone; });
  std::vector<std::pair<std::uint32_t, std::size_t>> by_step;
  for (const Potential& potential : all) {
    std::uint32_t first = kNone;
    for (const UnitId unit : potential.units) first = std::min(first, step_of[unit]);
    by_step.emplace_back(first, by_step.size());
  }
  std::ranges::sort(by_step);
  for (const auto& [step, index] : by_step) {
    plan.potential_steps.push_back(step);
    plan.potentials.push_back(std::move(all[index]));
  }
}

}  // namespace

std::span<const Potential> Plan::potentials_at(std::uint32_t step) const {
  const auto found = std::ranges::equal_range(potential_steps, step);
  return std::span(potentials).subspan(found.begin() - potential_steps.begin(), found.size());
}

bool Plan::has_potential_tables() const {
  return std::ranges::any_of(potential_steps, [&](std::uint32_t step) {
    return step != kNone && steps[step].kind == Step::Kind::Table;
  });
}

double Plan::entries(std::size_t step) const {
  if (potentials.empty()) return step_work(steps[step].width) / 2;
  double product = 1;
  for (const std::uint32_t neighbour : neighbours(step)) product *= steps[neighbour].states;
  return product;
}

double Plan::work() const {
  double sum = 0;
  for (std::size_t step = 0; step < steps.size(); ++step) sum += joint_states(step);
  return sum;
}

double Plan::width_in_bits() const {
  double largest = 2;
  for (std::size_t step = 0; step < steps.size(); ++step) largest = std::max(largest, joint_states(step));
  return std::log2(largest) - 1;
}

std::uint64_t Plan::bits_in_parent(std::size_t step) const {
  std::uint64_t bits = 1;
  for (const std::uint32_t neighbour : neighbours(step).subspan(1))
    bits |= std::uint64_t{2} << arm(parent(step), neighbour);
  return bits;
}

bool Plan::uses(Step::Kind kind) const {
  return std::ranges::find(steps, kind, &Step::kind) != steps.end();
}

Plan make_plan(const Adjacency& adjacency, std::span<const UnitId> order,
               const std::vector<bool>& has_field) {
  Plan plan;
  take_potentials(plan, adjacency, order);
  OrderedGraph graph =
      ordered_graph(adjacency, has_field.size(), order, plan.potentials, plan.potential_steps);
  static_cast<EliminationTree&>(plan) = EliminationTree(graph);
  plan.step_of = std::move(graph.step_of);
  plan.steps.resize(order.size());
  for (std::uint32_t index = 0; index < order.size(); ++index) {
    Step& step = plan.steps[index];
    step.unit = order[index];
    step.width = plan.neighbours(index).size();
    step.has_field = step.has_field || has_field[step.unit];
    for (const Potential& potential : plan.potentials_at(index)) {
      step.has_field = true;
      step.states = adjacency.state_counts[step.unit];
      if (!potential.is_field()) step.kind = Step::Kind::Table;
    }
    if (step.kind != Step::Kind::Table && step.width > 2)
      step.kind = step.width == 3 && !step.has_field ? Step::Kind::Star : Step::Kind::Table;
    if (step.width == 0) continue;
    Step& parent = plan.steps[plan.parent(index)];
    parent.has_field = parent.has_field || step.has_field;
    if (step.kind == Step::Kind::Table) parent.kind = Step::Kind::Table;
  }
  return plan;
}

}  // namespace bmc
