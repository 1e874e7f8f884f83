// The best distributions of independent units near some starts.
#pragma once

#include "runtime/solve/sample/system.hpp"

namespace bmc::gibbs {

// A local maximum of the mean-field bound, or a point on the way to one.
struct Peak {
  Means means;
  double bound = 0;                 // log Z is at least this
  std::vector<std::size_t> starts;  // that led here
};

// Climbs from every start, at the inverse temperature beta. The distinct peaks come highest first.
std::vector<Peak> climb(const System& system, std::span<const Means> starts, double beta = 1);

// Whether two measurements of the means could be of one distribution, given that each has the noise of two
// words of chains.
bool alike(const Means& a, const Means& b);

Means mirrored(Means means);

}  // namespace bmc::gibbs
