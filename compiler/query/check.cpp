#include "compiler/query/check.hpp"

namespace bmc {

Verdict check(const Network& network, const EngineOptions& options) {
  const plan::Budget budget = options.budget();
  plan::Strategy queries =
      choose_strategy(network, {.zero_edges = plan::Workload::ZeroEdges::Measured}, budget);
  return {queries.pruning ? choose_strategy(network, {}, budget).phases : queries.phases, std::move(queries)};
}

std::size_t slices_of(const plan::Phase& phase) {
  return phase.plan && phase.plan->wide ? phase.plan->wide->slices() : 1;
}

double work_of(const plan::Phase& phase) {
  return phase.plan ? phase.plan->total_work() : phase.work;
}

}  // namespace bmc
