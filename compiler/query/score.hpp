#pragma once

#include "compiler/query/engines.hpp"
#include "runtime/learn/likelihood.hpp"

namespace bmc {

struct Scoring : Score {
  EngineKind engine = EngineKind::Decimation;
  std::size_t rows = 0;
  double total_weight = 0;
  std::vector<double> log_p;  // for each record of the file, if asked for; only on rank 0

  [[nodiscard]] bool exact() const { return engine != EngineKind::Gibbs; }
};

Scoring score(const Network& network, const Dataset& data, bool per_row, const EngineOptions& options);

// A sampler needs every row on every rank. Throws NoAnswer otherwise.
void require_rows_for(const BuiltEngine& engine, const Dataset& data);

}  // namespace bmc
