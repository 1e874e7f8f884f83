// Compares every result of an engine with enumeration, at the promised accuracy.
#pragma once

#include "runtime/solve/engine.hpp"
#include "support/networks.hpp"

namespace bmc::test {

// Draws one call, with the file's values times up to `scale`, and checks both entry points on it.
void check_random_call(const Engine& engine, const Network& network, Random& random, double scale,
                       std::size_t most_rows = 19);

// Infinite if an entry is NaN.
double largest_difference(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace bmc::test
