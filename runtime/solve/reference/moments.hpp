#pragma once

#include "runtime/solve/reference/query.hpp"
#include "runtime/solve/solver.hpp"

namespace bmc {

// In one forward pass that carries means and variances, so no two large moments are ever subtracted.
Moments exact_moments(Query query);

}  // namespace bmc
