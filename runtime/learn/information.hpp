// The curvature of the loss at a fit: standard errors, and the directions in which the data say nothing.
#pragma once

#include <optional>

#include "runtime/learn/coordinates.hpp"

namespace bmc::learn {

inline constexpr std::size_t kMostInformationAxes = 3000;

// Each has one entry for each parameter.
struct Information {
  std::vector<std::optional<double>> standard_errors;  // none for a dropped, unidentified or diverging one
  std::vector<bool> unidentified;                      // can change without changing the fit
  std::vector<bool> diverging;                         // would fit better still at infinity
};

// From the observed information, by differences of the exact gradient. Nothing unless `params` is a minimum.
// The errors are left out unless `with_errors`. With survey weights they are sandwich estimates.
std::optional<Information> observed_information(const Likelihood& likelihood, const Coordinates& axes,
                                                std::span<const double> params, bool with_errors);

}  // namespace bmc::learn
