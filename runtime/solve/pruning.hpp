// Leaves edges and terms of weight 0 out of a network, so that they add no width, and still measures them.
#pragma once

#include <memory>

#include "runtime/solve/engine.hpp"

namespace bmc {

struct Pruning {
  // A measured edge needs an end that a call can turn on, or it stays. If calls give no outputs, any free
  // unit can be made one. Terms go likewise, but only with all others in their units, and are measured only
  // in two units. `unwanted` has the edges, and then any of the terms.
  Pruning(const Network& whole, const std::vector<bool>& unwanted, bool measured, bool may_make_outputs);

  struct LeftOut {
    std::uint32_t index;
    UnitId hub;  // the end that is turned on; kNone if the other is always clamped
  };

  Network network;                      // with the same units and parameters
  std::vector<std::uint32_t> kept;      // the whole network's index of each edge
  std::vector<LeftOut> measured_edges;  // by hub
  std::vector<LeftOut> measured_terms;  // likewise
  std::size_t passes = 0;               // that it takes to measure them
};

// Gives the whole network's log Z and its derivatives, for shared parameters, from an exact engine for the
// pruned one. That must give means, with any outputs missing.
std::shared_ptr<Engine> with_pruned_edges(const Network& whole, std::shared_ptr<const Pruning> pruning,
                                          std::shared_ptr<const Engine> pruned);

}  // namespace bmc
