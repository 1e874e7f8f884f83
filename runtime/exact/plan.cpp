#include "runtime/exact/plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bmc {

std::uint32_t Plan::arm(std::size_t step, std::uint32_t neighbour) const {
  const auto all = neighbours(step);
  return std::ranges::lower_bound(all, neighbour) - all.begin();
}

std::uint64_t Plan::bits_in_parent(std::size_t step) const {
  std::uint64_t bits = 1;
  for (const std::uint32_t neighbour : neighbours(step).subspan(1))
    bits |= std::uint64_t{2} << arm(parent(step), neighbour);
  return bits;
}

std::vector<std::vector<std::uint32_t>> Plan::children() const {
  std::vector<std::vector<std::uint32_t>> all(steps.size());
  for (std::uint32_t step = 0; step < steps.size(); ++step) {
    if (parent(step) != kNone) all[parent(step)].push_back(step);
  }
  return all;
}

std::vector<std::uint32_t> Plan::postorder(const std::vector<std::vector<std::uint32_t>>& children) const {
  std::vector<std::uint32_t> stack;
  for (std::uint32_t step = 0; step < steps.size(); ++step) {
    if (parent(step) == kNone) stack.push_back(step);
  }
  std::vector<std::uint32_t> order;
  while (!stack.empty()) {
    order.push_back(stack.back());
    stack.pop_back();
    std::ranges::copy(children[order.back()], std::back_inserter(stack));
  }
  std::ranges::reverse(order);
  return order;
}

double Plan::work() const {
  double states = 0;
  for (const Step& step : steps) states += std::ldexp(2.0, static_cast<int>(step.width));
  return states;
}

std::uint32_t Plan::width() const {
  return steps.empty() ? 0 : std::ranges::max(steps, {}, &Step::width).width;
}

bool Plan::uses(Step::Kind kind) const {
  return std::ranges::find(steps, kind, &Step::kind) != steps.end();
}

Plan make_plan(const Adjacency& adjacency, std::span<const UnitId> order,
               const std::vector<bool>& has_field) {
  Plan plan;
  plan.step_of.assign(has_field.size(), kNone);
  for (const UnitId unit : order) {
    plan.step_of[unit] = plan.steps.size();
    plan.steps.push_back({.unit = unit, .has_field = has_field[unit]});
  }

  // Each step's children form a linked list.
  std::vector<std::uint32_t> first_child(order.size(), kNone);
  std::vector<std::uint32_t> next_sibling(order.size(), kNone);
  std::vector<std::uint32_t> later;
  for (std::uint32_t index = 0; index < order.size(); ++index) {
    Step& step = plan.steps[index];
    later.clear();
    for (const Adjacency::Link& link : adjacency[step.unit]) {
      if (const std::uint32_t other = plan.step_of[link.unit]; other != kNone && other > index)
        later.push_back(other);
    }
    for (std::uint32_t child = first_child[index]; child != kNone; child = next_sibling[child]) {
      std::ranges::copy(plan.neighbours(child).subspan(1), std::back_inserter(later));
      step.has_field = step.has_field || plan.steps[child].has_field;
      if (plan.steps[child].kind == Step::Kind::Table) step.kind = Step::Kind::Table;
    }
    std::ranges::sort(later);
    later.erase(std::unique(later.begin(), later.end()), later.end());

    step.first_neighbour = plan.neighbour_steps.size();
    step.width = later.size();
    std::ranges::copy(later, std::back_inserter(plan.neighbour_steps));
    if (step.kind != Step::Kind::Table && step.width > 2) {
      step.kind = step.width == 3 && !step.has_field ? Step::Kind::Star : Step::Kind::Table;
    }
    if (!later.empty()) next_sibling[index] = std::exchange(first_child[later[0]], index);
  }
  return plan;
}

}  // namespace bmc
