// One query: log Z and the moments of a network under some clamps.
#pragma once

#include <span>

#include "compiler/query/engines.hpp"
#include "runtime/solve/sample/sampler.hpp"

namespace bmc {

using UnitPair = std::pair<UnitId, UnitId>;

struct Quantities {
  double log_z = 0;
  std::vector<double> means;
  std::vector<double> correlations;  // of the edges, the other pairs, and the terms in several units
  std::vector<double> gradient;
  std::vector<double> marginals;  // by Network::state_starts
};

struct Inference : Quantities {
  EngineKind engine = EngineKind::Decimation;  // of log Z; the moments may be sampled even if that is exact
  std::vector<UnitPair> other_pairs;
  std::optional<Quantities> errors;  // if anything was sampled
  std::optional<MomentsWithErrors> moments;
};

// `clamps` has a value for each unit, NaN where it is free. `pairs` is ascending, and so is each pair.
Inference infer(const Network& network, std::span<const double> clamps, const EngineOptions& options,
                std::span<const UnitPair> pairs = {}, bool with_moments = false);

}  // namespace bmc
