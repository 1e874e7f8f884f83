#include "runtime/graph/plan.hpp"

#include <algorithm>
#include <utility>

namespace bmc {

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
  OrderedGraph graph(adjacency, has_field.size(), order, &Adjacency::Link::unit);
  Plan plan{EliminationTree(graph), std::vector<Step>(order.size()), std::move(graph.step_of)};
  for (std::uint32_t index = 0; index < order.size(); ++index) {
    Step& step = plan.steps[index];
    step.unit = order[index];
    step.width = plan.neighbours(index).size();
    step.has_field = step.has_field || has_field[step.unit];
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
