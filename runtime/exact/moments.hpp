#pragma once

#include "runtime/exact/query.hpp"

namespace bmc {

struct Spread {
  double mean = 0;
  double variance = 0;
};

struct Moments {
  Spread energy;
  Spread magnetization;  // the sum of all units but real inputs
};

// In one forward sweep that carries means and variances, so no two large moments are ever subtracted.
Moments exact_moments(Query query);

}  // namespace bmc
