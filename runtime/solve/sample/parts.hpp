// Parts of a system that no bond joins. Annealed apart, their modes add up in number rather than multiply.
#pragma once

#include "runtime/solve/sample/sweep.hpp"

namespace bmc::gibbs {

struct Part {
  SpinSystem system;
  std::vector<std::uint32_t> spins;  // their places in the whole
};

// Small components share one part. Empty unless at least two are large.
std::vector<Part> independent_parts(const SpinSystem& whole);

}  // namespace bmc::gibbs
