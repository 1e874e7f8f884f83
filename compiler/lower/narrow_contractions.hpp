// Lowers a tree of contractions to operations on slots, so that each lane takes a row of its own.
#pragma once

#include "compiler/lower/potentials.hpp"

namespace bmc::lower {

// Takes slots from `next`.
void lower_narrow_contractions(const Network& network, const Plan& plan, const StepSlots& slots,
                               PotentialLowering& potentials, Slot& next, ListBuilder& operations);

}  // namespace bmc::lower
