#include "runtime/solve/reference/marginals.hpp"

#include "runtime/solve/reference/eliminator.hpp"

namespace bmc {

Marginals interpret(const Query& query) {
  const Plan& plan = query.plan;
  const Network& network = query.network;
  const auto children = plan.children();
  const std::vector<std::size_t> starts = network.state_starts();
  Marginals result{.means = {query.clamps.begin(), query.clamps.end()},
                   .correlations = std::vector<double>(network.edges.size()),
                   .marginals = std::vector<double>(starts.back())};
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (query.is_clamped(unit) && network.state_counts[unit] > 0)
      result.marginals[starts[unit] + Network::state_of(query.clamps[unit])] = 1;
  }

  // Each step's distribution over its neighbours, from when its parent is visited until it is.
  std::vector<std::vector<double>> distributions(plan.steps.size(), {1.0});
  const auto visit = [&](std::uint32_t step, const std::vector<double>& chances) {
    const Step& own = plan.steps[step];
    StepWalk walk(plan, step);
    for (const std::uint32_t child : children[step]) {
      distributions[child].assign(static_cast<std::size_t>(plan.entries(child)), 0);
      walk.add_child(child);
    }
    double& mean = result.means[own.unit] = 0;
    std::vector<double> by_arm(own.width);
    const std::vector<double> distribution = std::move(distributions[step]);
    for (std::size_t entry = 0; entry < distribution.size(); ++entry, walk.advance()) {
      double left = distribution[entry];
      double share = 0;
      for (std::uint32_t state = own.states; state-- > 0;) {
        const double joint = state == 0 ? left : left * chances[(entry * (own.states - 1)) + state - 1];
        left -= joint;
        share += joint * network.value_of(own.unit, state);
        result.marginals[starts[own.unit] + state] += joint;
        for (std::size_t child = 0; child < children[step].size(); ++child)
          distributions[children[step][child]][walk.entry(child, state)] += joint;
      }
      mean += share;
      for (std::size_t arm = 0; arm < by_arm.size(); ++arm)
        by_arm[arm] += walk.state_of_arm(arm) != 0 ? share : network.off_value() * share;
    }
    for (const Adjacency::Link& link : query.adjacency[own.unit]) {
      const std::uint32_t other = plan.step_of[link.unit];
      if (other != kNone && other > step) result.correlations[link.edge] = by_arm[plan.arm(step, other)];
    }
  };
  result.log_z = Eliminator<LogSums>(query).total_and_back(visit).value();

  for (std::size_t index = 0; index < network.edges.size(); ++index) {
    const Edge& edge = network.edges[index];
    if (query.is_clamped(edge.a) || query.is_clamped(edge.b))
      result.correlations[index] = result.means[edge.a] * result.means[edge.b];
  }
  return result;
}

}  // namespace bmc
