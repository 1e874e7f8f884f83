#pragma once

#include "runtime/solve/reference/query.hpp"

namespace bmc {

struct Marginals {
  double log_z = 0;
  std::vector<double> means;         // for each unit
  std::vector<double> correlations;  // for each edge
  std::vector<double> marginals;     // for each state of each unit
};

// By the interpreter, for a query with no sliced units. It shares no arithmetic with compiled kernels, so
// each checks the other.
Marginals interpret(const Query& query);

}  // namespace bmc
