#pragma once

#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

// In one forward pass that carries means and variances, so no two large moments are ever subtracted.
Moments exact_moments(const SliceSolver& solver, Query query);

}  // namespace bmc
