// liblbfgs, for callbacks that may capture and throw.
#pragma once

#include <lbfgs.h>

#include <functional>
#include <span>

namespace bmc::learn {

using Point = std::span<const double>;

struct LbfgsCallbacks {
  std::function<double(Point point, std::span<double> slope)> evaluate;  // infinite for a step that fails
  std::function<bool(Point point, Point slope, double value)> goes_on;   // after each line search
};

// The library's own, but with no test of convergence.
lbfgs_parameter_t lbfgs_settings(std::size_t size);

// Ends when it is asked to, or when a line search fails.
void run_lbfgs(Point start, lbfgs_parameter_t settings, const LbfgsCallbacks& callbacks);

}  // namespace bmc::learn
