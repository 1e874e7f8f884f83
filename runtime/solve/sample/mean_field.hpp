// Distributions in which the spins are independent, and the best of them near a start.
#pragma once

#include "runtime/solve/sample/sweep.hpp"

namespace bmc::gibbs {

using Means = std::vector<float>;  // of each spin

struct Product {
  Product() = default;  // uniform

  // As if `draws` states had those means, and one more were uniform. So no state is impossible.
  Product(const Means& means, double draws);

  std::vector<float> fields;
  double log_cosh = 0;  // summed over the fields
};

// A local maximum of the mean-field bound, or a point on the way to one.
struct Peak {
  Means means;
  double bound = 0;                 // log Z is at least this
  std::vector<std::size_t> starts;  // that led here
};

// Climbs from every start, at the inverse temperature beta. The distinct peaks come highest first.
std::vector<Peak> climb(const SpinSystem& system, std::span<const Means> starts, double beta = 1);

// Whether two measurements of the means could be of one distribution, given that each has the noise of two
// words of chains.
bool alike(const Means& a, const Means& b);

// Gives each NaN the mean that the other spins' values suggest.
Means completed(const SpinSystem& system, Means means);

}  // namespace bmc::gibbs
