// Where to look for modes. Nothing here depends on the spins' order, or on which state is called on.
#pragma once

#include "runtime/solve/sample/mean_field.hpp"
#include "runtime/support/random.hpp"

namespace bmc::gibbs {

// Along and against the couplings' leading eigenvectors and the fields, and at random to make up the count.
std::vector<Means> global_starts(const SpinSystem& system, std::size_t count, RandomStream& random);

// A random cluster of spins that are bound more tightly to each other than to the rest.
std::vector<bool> cluster_around(const SpinSystem& system, std::size_t seed_spin, RandomStream& random);

Means mirrored(Means means);

}  // namespace bmc::gibbs
