#include "runtime/solve/reference/marginals.hpp"

#include "runtime/solve/reference/eliminator.hpp"

namespace bmc {

Marginals interpret(const Query& query) {
  const Plan& plan = query.plan;
  const Network& network = query.network;
  const double off_value = network.off_value();
  const auto children = plan.children();
  Marginals result{.means = {query.clamps.begin(), query.clamps.end()},
                   .correlations = std::vector<double>(network.edges.size())};

  // Each step's distribution over its neighbours, from when its parent is visited until it is.
  std::vector<std::vector<double>> distributions(plan.steps.size(), {1.0});
  const auto visit = [&](std::uint32_t step, const std::vector<double>& chances_of_on) {
    const std::vector<double> distribution = std::move(distributions[step]);
    std::vector<std::pair<ChildIndex, double*>> below;
    for (const std::uint32_t child : children[step]) {
      distributions[child].assign(std::size_t{1} << plan.steps[child].width, 0);
      below.emplace_back(ChildIndex(plan, child), distributions[child].data());
    }
    double mean = 0;
    std::vector<double> by_arm(plan.steps[step].width);
    for (std::uint64_t state = 0; state < distribution.size(); ++state) {
      const double on = distribution[state] * chances_of_on[state];
      const double off = distribution[state] - on;
      const double share = on + (off_value * off);
      mean += share;
      for (std::size_t arm = 0; arm < by_arm.size(); ++arm)
        by_arm[arm] += (state >> arm & 1U) != 0 ? share : off_value * share;
      for (auto& [index, chances] : below) {
        chances[index.off()] += off;
        chances[index.off() + 1] += on;
        index.advance_from(state);
      }
    }
    result.means[plan.steps[step].unit] = mean;
    for (const Adjacency::Link& link : query.adjacency[plan.steps[step].unit]) {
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
