// Variable elimination as a move: a subgraph of low treewidth is solved exactly while the other spins are
// held.
#pragma once

#include "runtime/solve/optimise/ising.hpp"
#include "runtime/support/random.hpp"

namespace bmc::optimise {

struct Move {
  double work = 0;
  bool held_none = false;  // so the state is a ground state
};

// Picks a large subgraph of low treewidth at random, and gives its spins their best values.
Move solve_subgraph(const Ising& ising, Spins& state, RandomStream& random);

}  // namespace bmc::optimise
