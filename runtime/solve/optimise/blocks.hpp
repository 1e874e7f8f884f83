// Houdayer and Martin's renormalisation: spins that are joined, and lie alike to each other in several good
// states, become one block. Flipping blocks can then take the best part of each of those states.
#pragma once

#include "runtime/solve/optimise/ising.hpp"
#include "runtime/support/random.hpp"

namespace bmc::optimise {

class Blocks {
 public:
  // Of `state` and the chosen lanes of the words.
  Blocks(const Ising& whole, const Spins& state, const Words& words, std::uint64_t lanes);

  // It has a spin for each block, which is +1 where the block is as in `state`.
  [[nodiscard]] const Ising& ising() const { return ising_; }
  void flip(Spins& state, const Spins& signs) const;

  static constexpr double kPasses = 5;  // of work over the whole

 private:
  std::vector<std::uint32_t> block_of_;
  Ising ising_;
};

// Gives `state` the best that an exact move on those blocks finds. Returns its work.
double recombine(const Ising& ising, Spins& state, const Words& words, std::uint64_t lanes,
                 RandomStream& random);

}  // namespace bmc::optimise
