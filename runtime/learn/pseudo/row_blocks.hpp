#pragma once

#include "runtime/learn/loss.hpp"
#include "runtime/learn/pseudo/conditionals.hpp"

namespace bmc::learn {

// A row with missing cells comes several times, with those cells drawn by Gibbs sampling at `guide`.
// Throws ForbiddenError for a row that the network does not allow.
RowBlocks row_blocks(const Loss& rows, const Conditionals& conditionals, const double* guide,
                     std::uint64_t seed);

}  // namespace bmc::learn
