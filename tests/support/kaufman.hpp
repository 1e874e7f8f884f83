// An oracle for lattices too large to enumerate.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace bmc::test {

// Of the square torus with an even side, couplings of 1 and no field: Kaufman, "Crystal statistics II".
inline double kaufman_log_z(int side, long double temperature) {
  const long double k = 1 / temperature;
  std::array<long double, 4> products{1, 1, 1, 1};
  for (int r = 0; r < 2 * side; ++r) {
    const long double gamma = r == 0 ? (2 * k) + std::log(std::tanh(k))
                                     : std::acosh((std::cosh(2 * k) / std::tanh(2 * k)) -
                                                  std::cos(std::numbers::pi_v<long double> * r / side));
    products.at(r % 2) *= 2 * std::cosh(side * gamma / 2);
    products.at(2 + (r % 2)) *= 2 * std::sinh(side * gamma / 2);
  }
  return static_cast<double>((std::log(2 * std::sinh(2 * k)) * side * side / 2) +
                             std::log(std::reduce(products.begin(), products.end()) / 2));
}

}  // namespace bmc::test
