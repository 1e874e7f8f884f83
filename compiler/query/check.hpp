// How a network would be solved.
#pragma once

#include "compiler/query/engines.hpp"

namespace bmc {

struct Verdict {
  std::vector<plan::Phase> phases;  // for training and compiling
  plan::Strategy queries;           // which may leave out edges of weight 0
};

Verdict check(const Network& network, const EngineOptions& options);

std::size_t slices_of(const plan::Phase& phase);
double work_of(const plan::Phase& phase);

}  // namespace bmc
