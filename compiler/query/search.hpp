#pragma once

#include "compiler/query/request.hpp"
#include "compiler/query/train.hpp"

namespace bmc {

struct SearchResult : search::Found {
  Survey survey;
  WeightKind weight_kind = WeightKind::Counts;
  double observations = 0;                // that the row weights are worth
  std::optional<TrainedModel> all_pairs;  // with --lasso: the same fit, with weights of 0 for the other pairs
};

// Finds a network for a table that has none yet.
SearchResult search_table(const DataSource& source, const DataSource* validation, const Request& request);

}  // namespace bmc
