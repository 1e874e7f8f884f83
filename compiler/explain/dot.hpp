#pragma once

#include <string>

#include "compiler/plan/phases.hpp"

namespace bmc::explain {

// The network for Graphviz, with signed weights, each free unit's place in the phase's order, and its core
// marked.
std::string dot(const Network& network, const plan::Phase& phase);

}  // namespace bmc::explain
