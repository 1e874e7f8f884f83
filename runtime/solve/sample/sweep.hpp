// The inner loops of the sampler, which take many chains at once. Both systems' sweeps are compiled with
// them.
#pragma once

#include "runtime/solve/sample/system.hpp"

namespace bmc::gibbs {

// Adds sum h s to each of one word's chains.
void add_field_terms(std::span<const float> fields, const Word* states, double* sums);

// The sweep's random numbers for one spin: Philox4x32-7 of (lane, spin, stream), for eight lanes. The
// first half holds words 0 and 1 of each lane, and the second half words 2 and 3.
void random_words(std::uint64_t seed, std::uint64_t stream, std::uint32_t spin,
                  std::span<std::uint32_t, kChainsInWord> words);

}  // namespace bmc::gibbs
