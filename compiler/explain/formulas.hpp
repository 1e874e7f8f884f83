#pragma once

#include <string>

#include "compiler/plan/phases.hpp"

namespace bmc::explain {

// What the symbols in the formulas mean.
std::string notation(const Network& network);

// The clamping, the elimination order and each step's formulas, for a phase that has a plan.
std::string formulas(const Network& network, const plan::Phase& phase);

}  // namespace bmc::explain
