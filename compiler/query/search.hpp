#pragma once

#include "compiler/query/request.hpp"

namespace bmc {

struct SearchResult : search::Found {
  Survey survey;
  WeightKind weight_kind = WeightKind::Counts;
  double observations = 0;  // that the row weights are worth
};

// Finds a network for a table that has none yet.
SearchResult search_table(const DataSource& source, const DataSource* validation, const Request& request);

}  // namespace bmc
