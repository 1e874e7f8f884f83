// How often estimates lie within two standard errors of the truth.
#pragma once

#include <algorithm>
#include <cmath>

namespace bmc::test {

struct Coverage {
  double within = 0;
  double count = 0;
  double worst = 0;  // in standard errors

  void add(double estimate, double error, double exact) {
    if (error == 0) return;
    const double distance = std::abs(estimate - exact) / error;
    within += distance <= 2 ? 1 : 0;
    count += 1;
    worst = std::max(worst, distance);
  }
  [[nodiscard]] double share() const { return within / count; }
};

}  // namespace bmc::test
