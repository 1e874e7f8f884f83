// Exact likelihoods of the edges that a penalty has left. Each set of edges is planned and compiled once,
// although other folds, restarts and the standard errors may ask for it again.
#pragma once

#include <map>
#include <mutex>

#include "compiler/query/engines.hpp"
#include "runtime/learn/likelihood.hpp"

namespace bmc {

class Refits {
 public:
  struct Limits {
    std::optional<double> seconds;  // for a fit and its standard errors; by default as for any training
    bool may_interpret = false;     // if the network suits a LaneEngine, which needs no compiling
  };

  Refits(const Network& network, const plan::Workload& one_fit, const EngineOptions& options, Limits limits)
      : network_(network), one_fit_(one_fit), options_(options), limits_(limits) {}

  // Null if the edges that are not 0 are too wide.
  std::shared_ptr<const Likelihood> likelihood(const Loss& rows, const std::vector<double>& params,
                                               bool is_chosen);
  [[nodiscard]] EngineKind engine(const std::vector<double>& params) {
    return sparse_for(params, true)->built.kind;
  }

 private:
  struct Sparse {
    Network network;
    BuiltEngine built;
  };

  std::shared_ptr<const Sparse> sparse_for(const std::vector<double>& params, bool is_chosen);
  [[nodiscard]] BuiltEngine build(const Network& sparse, bool is_chosen) const;

  const Network& network_;
  plan::Workload one_fit_;
  const EngineOptions& options_;
  Limits limits_;
  std::mutex mutex_;
  std::map<std::vector<bool>, std::shared_ptr<const Sparse>> kept_;
};

// A likelihood with all that it needs. A sampled one always has the same seed, so that its noise largely
// cancels between two sets of weights.
struct EngineLikelihood {
  EngineLikelihood(BuiltEngine engine, const Network& network, const Dataset& data,
                   std::span<const double> weights, std::uint64_t seed)
      : built(std::move(engine)),
        evaluator(*built.engine, network, {seed}),
        of_data(evaluator, data, weights) {}

  BuiltEngine built;
  RowEvaluator evaluator;
  Likelihood of_data;
};

// Without the edges and terms that are 0 at `params`, but with the same parameters.
Network without_zeros(const Network& network, const std::vector<double>& params);

}  // namespace bmc
