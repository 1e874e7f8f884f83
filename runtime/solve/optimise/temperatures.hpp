// The range of temperatures in which a network freezes.
#pragma once

#include "runtime/solve/optimise/ising.hpp"

namespace bmc::optimise {

struct Temperatures {
  double hot = 1;
  double cold = 1;
};

// Judged by what it costs to flip a spin in a local minimum.
Temperatures freezing_range(const Ising& ising);

}  // namespace bmc::optimise
