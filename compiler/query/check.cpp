#include "compiler/query/check.hpp"

#include <algorithm>

namespace bmc {

Verdict check(const Network& network, const EngineOptions& options) {
  const plan::Budget budget = options.budget();
  plan::Strategy queries =
      choose_strategy(network, {.zero_edges = plan::Workload::ZeroEdges::Measured}, budget);
  // Weights of 0 may be all that makes the network narrow, or planar.
  const bool may_differ = queries.pruning || std::ranges::count(queries.planar_phases(), true) > 0;
  return {may_differ ? choose_strategy(network, {}, budget).phases : queries.phases, std::move(queries)};
}

std::size_t slices_of(const plan::Phase& phase) {
  return phase.plan && phase.plan->wide ? phase.plan->wide->slices() : 1;
}

double work_of(const plan::Phase& phase) {
  return phase.plan ? phase.plan->total_work() : phase.work;
}

}  // namespace bmc
