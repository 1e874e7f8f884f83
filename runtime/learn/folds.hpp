#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace bmc::learn {

// Deals row weights out to folds at random. Weights are frequencies, so each observation of a row goes its
// own way, and a fraction of one goes whole.
std::vector<std::vector<double>> deal_folds(std::span<const double> weights, std::size_t folds,
                                            std::uint64_t seed);

}  // namespace bmc::learn
