// Two-state units in either coding as +-1 spins.
#pragma once

#include <cmath>

#include "runtime/model/network.hpp"

namespace bmc {

// A unit's value is middle + half times its spin. `clamp` is NaN if it is free, and otherwise it has no half.
struct Recoding {
  Recoding(const Network& network, double clamp)
      : middle(std::isnan(clamp) ? (1 + network.off_value()) / 2 : clamp),
        half(std::isnan(clamp) ? 1 - middle : 0) {}

  double middle;
  double half;
};

}  // namespace bmc
