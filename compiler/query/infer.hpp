// One query: log Z and the moments of a network under some clamps.
#pragma once

#include <span>

#include "compiler/query/engines.hpp"

namespace bmc {

struct Inference {
  EngineKind engine = EngineKind::Decimation;
  double log_z = 0;
  std::vector<double> means;
  std::vector<double> correlations;
  std::vector<double> gradient;
};

// `clamps` has a value for each unit, NaN where it is free.
Inference infer(const Network& network, std::span<const double> clamps, const EngineOptions& options);

}  // namespace bmc
