#include "compiler/search/slices.hpp"

#include <cmath>
#include <utility>

namespace bmc::search {
namespace {

constexpr double kStatesOfStep = 12;   // what a step costs whatever its table
constexpr double kCachedStates = 2e4;  // beyond which tables are slower by half

// Greedily, while that saves time. A unit that is in every large table costs nothing to slice.
std::vector<UnitId> units_to_slice(const Draft& draft) {
  const EliminationTree tree(OrderedGraph(draft.graph(), draft.unit_count(), draft.order));
  std::vector<double> states;
  for (const UnitId unit : draft.order) states.push_back(static_cast<double>(draft.states(unit)));
  const auto lanes = static_cast<double>(lane_count());
  const auto time_of = [&](double slices, double joint) {
    return std::ceil(slices / lanes) * (joint + (kStatesOfStep * static_cast<double>(states.size()))) *
           (joint > kCachedStates ? 1.5 : 1);
  };
  std::vector<UnitId> units;
  for (double slices = 1;;) {
    double joint = 0;
    std::vector<double> shares(states.size());
    for (std::size_t step = 0; step < states.size(); ++step) {
      double own = states[step];
      for (const std::uint32_t other : tree.neighbours(step)) own *= states[other];
      for (const std::uint32_t other : tree.neighbours(step)) shares[other] += own;
      shares[step] += own;
      joint += own;
    }
    for (std::size_t step = 0; step < states.size(); ++step) shares[step] *= 1 - (1 / states[step]);
    const auto best = std::ranges::max_element(shares) - shares.begin();
    // Halving the tables may not reach the cache at once.
    const double allowance = joint > kCachedStates ? 1.1 : 1;
    if (shares[best] == 0 ||
        time_of(slices * states[best], joint - shares[best]) >= allowance * time_of(slices, joint))
      break;
    slices *= std::exchange(states[best], 1);
    units.push_back(draft.order[best]);
  }
  std::ranges::sort(units);
  return units;
}

Network with_outputs(Network network, const std::vector<UnitId>& units) {
  std::ranges::fill(network.roles, Role::Hidden);
  for (const UnitId unit : units) network.roles[unit] = Role::Output;
  return network;
}

std::vector<UnitId> without(std::vector<UnitId> order, const std::vector<UnitId>& units) {
  std::erase_if(order, [&](UnitId unit) { return std::ranges::binary_search(units, unit); });
  return order;
}

}  // namespace

Slices::Slices(const Draft& draft, const Network& network)
    : units_(units_to_slice(draft)),
      network_(with_outputs(network, units_)),
      engine_(network_, without(draft.order, units_)),
      workspaces_(SIZE_MAX, [this] { return Workspace(engine_); }) {
  for (const UnitId unit : units_) count_ *= draft.states(unit);
  for (std::size_t slice = 0; slice < count_; ++slice) {
    for (std::size_t rest = slice; const UnitId unit : units_) {
      states_.push_back(static_cast<double>(rest % draft.states(unit)));
      rest /= draft.states(unit);
    }
  }
}

Sum Slices::sum(const double* params, bool with_gradient, const Ranks& ranks) const {
  const std::size_t blocks = (count_ + kMostLanes - 1) / kMostLanes;
  const std::size_t tasks =
      task_count(static_cast<double>(count_) * engine_.row_cost(Clamping::Visible) / 2, blocks);
  const std::vector<Sum> parts = sums_of(ranks, tasks, [&](std::size_t task) {
    const std::size_t first = blocks * task / tasks * kMostLanes;
    const auto workspace = workspaces_.borrow();
    Sum part{.gradient = std::vector<double>(with_gradient ? network_.values.size() : 0)};
    bmc_call call = default_call(network_, *workspace);
    call.params = params;
    call.rows = std::min(count_, blocks * (task + 1) / tasks * kMostLanes) - first;
    call.outputs = states_.data() + (first * units_.size());
    call.total = &part.total;
    if (with_gradient) call.gradient = part.gradient.data();
    engine_.sum_slices(call);
    return part;
  });
  const double largest = std::ranges::max_element(parts, {}, &Sum::total)->total;
  double mass = 0;
  for (const Sum& part : parts) mass += std::exp(part.total - largest);
  Sum sum;
  for (const Sum& part : parts) sum.add(part, std::exp(part.total - largest) / mass);
  sum.total = largest + std::log(mass);
  return sum;
}

}  // namespace bmc::search
