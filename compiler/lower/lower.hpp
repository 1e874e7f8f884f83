#pragma once

#include "compiler/lower/program.hpp"
#include "compiler/lower/terms.hpp"
#include "compiler/plan/phases.hpp"

namespace bmc::lower {

// With `masked`, a row may clamp any visible unit that the plan leaves free; the plan must then give
// every unit a field. The program leaves the couplings of earlier ones, below `first_slot`, alone.
Program lower(const Network& network, const Terms& terms, const plan::FittedPlan& plan, bool masked,
              Slot first_slot);

}  // namespace bmc::lower
