// Ground states of networks too wide for whole tables.
//
// A first sweep sets the units one after another, and drops each state of its frontier that another leads by
// as much as the edges ahead could make up. What survives still gives the best of the units behind for any
// state of those ahead. A second sweep goes the other way, and so can keep just the states that lie on a
// ground state, and count those. How many survive depends on the weights, so a sweep may have to give up.
#pragma once

#include <stdexcept>

#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

// For pairwise networks of two-state units. The query's plan must be in a `sweep_order`, with no unit sliced.
class PrunedSweep final : public SliceSolver {
 public:
  // Thrown when the tables would pass the query's memory, or the time has run out.
  struct GaveUp : std::runtime_error {
    GaveUp() : std::runtime_error("too many states survive a sweep") {}
  };

  // It counts operations for its time on one core, so that every run and every rank gives up alike.
  explicit PrunedSweep(double most_seconds) : most_seconds_(most_seconds) {}

  Maximum maximum(const Query& query, bool on_grid, std::vector<double>* state) const override;

 private:
  double most_seconds_;
};

}  // namespace bmc
