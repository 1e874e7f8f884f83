// What independent runs say together.
#pragma once

#include <vector>

#include "runtime/support/estimate.hpp"

namespace bmc::gibbs {

struct Consensus {
  Consensus() = default;
  // From each run's estimate of log Z. A run counts by its Z, unless the chains mix and so forget their past.
  Consensus(std::vector<double> logs, bool mixes);

  // If a few runs carry all the weight, runs not made would carry more, and no error bar is honest.
  [[nodiscard]] bool is_even() const;

  // Of a value from each run. The error is the jackknife's.
  [[nodiscard]] Estimate average(std::vector<double> values) const;

  std::vector<double> shares;
  Estimate log_z;
};

}  // namespace bmc::gibbs
