// Decimation as a move, after Selby, "Efficient subgraph-based sampling of Ising-type models with
// frustration". While the other spins are held, those of a forest are summed out from its leaves, and then
// drawn exactly from its roots.
#pragma once

#include "runtime/solve/sample/spin_system.hpp"

namespace bmc::gibbs {

class Forest {
 public:
  struct Branch {
    std::uint32_t spin;
    SpinSystem::Link to_parent;
  };

  // As many spins as close no cycle, taken at random but along strong bonds first.
  Forest(const SpinSystem& system, RandomStream& random);

  // Draws the forest as one block, and then each other spin.
  void sweep(const SpinSystem& system, const Sweeps& sweep, Word* states, double* exponents) const;

  std::vector<std::uint32_t> order;  // the forest's spins, each after its parent, and then the others
  std::vector<Branch> branches;      // each before its parent's
};

}  // namespace bmc::gibbs
