#include "compiler/query/refits.hpp"

#include <cmath>

#include "runtime/solve/pruning.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc {
namespace {

constexpr std::size_t kMostKept = 16;     // since each holds a copy of the network
constexpr double kPassesOfRefit = 50;     // standard errors take two more for each parameter
constexpr double kMostInterpreted = 2e7;  // joint states, which take as long as compiling

std::vector<bool> zeros_of(const Network& network, const std::vector<double>& params) {
  std::vector<bool> zeros;
  for (const Edge& edge : network.edges) zeros.push_back(edge.weight.value(params.data()) == 0);
  for (const Term& term : std::span(network.terms).first(network.joint_term_count()))
    zeros.push_back(term.weight.value(params.data()) == 0);
  return zeros;
}

}  // namespace

Network without_zeros(const Network& network, const std::vector<double>& params) {
  Network sparse = Pruning(network, zeros_of(network, params), false, false).network;
  sparse.set_values(params);
  return sparse;
}

BuiltEngine Refits::build(const Network& sparse, bool is_chosen) const {
  plan::Workload workload = one_fit_;
  if (limits_.seconds) {
    workload.needs_exact = true;
    workload.likely_exact_passes =
        (3 * kPassesOfRefit) +
        (2 * static_cast<double>(sparse.unit_count() + sparse.edges.size() + sparse.terms.size()));
  }
  const plan::Strategy strategy = choose_strategy(sparse, workload, options_.budget());
  if (!strategy.exact() || strategy.seconds > limits_.seconds.value_or(HUGE_VAL)) return {};
  const plan::Phase& free = strategy.phases.front();
  const double passes = is_chosen ? workload.likely_exact_passes : kPassesOfRefit;
  if (!limits_.may_interpret || passes * workload.patterns * free.work > kMostInterpreted)
    return build_engine(sparse, strategy, options_);
  BuiltEngine built{std::make_shared<LaneEngine>(sparse, free.order), strategy.engine()};
  built.engine->job = options_.job;
  return built;
}

std::shared_ptr<const Refits::Sparse> Refits::sparse_for(const std::vector<double>& params, bool is_chosen) {
  std::vector<bool> zeros = zeros_of(network_, params);
  zeros.push_back(is_chosen && limits_.may_interpret);
  std::unique_lock lock(mutex_);
  if (const auto found = kept_.find(zeros); found != kept_.end()) return found->second;
  lock.unlock();  // so that restarts compile side by side
  const auto sparse = std::make_shared<Sparse>(Sparse{without_zeros(network_, params)});
  sparse->built = build(sparse->network, is_chosen);
  lock.lock();
  if (kept_.size() >= kMostKept) kept_.clear();
  return kept_.try_emplace(std::move(zeros), sparse).first->second;
}

std::shared_ptr<const Likelihood> Refits::likelihood(const Loss& rows, const std::vector<double>& params,
                                                     bool is_chosen) {
  const std::shared_ptr<const Sparse> sparse = sparse_for(params, is_chosen);
  if (!sparse->built.engine) return nullptr;
  const BuiltEngine built{{sparse, sparse->built.engine.get()}, sparse->built.kind};
  const auto made = std::make_shared<const EngineLikelihood>(built, network_, rows.data(), rows.row_weights(),
                                                             options_.seed);
  return {made, &made->of_data};
}

}  // namespace bmc
