// Between the couplings in a row's slots and the factors of a contraction.
#pragma once

#include "compiler/codegen/contract/job.hpp"
#include "compiler/codegen/ops/slots.hpp"

namespace bmc::codegen {

// Before an action: makes the factors that it needs, and clears the probabilities that it adds to.
void prepare_inputs(const JobView& job, const Slots& slots, const Semiring& semiring);

// After an action on the way back: adds up the tasks' copies, and leaves the factors' moments in the slots.
void collect_inputs(const JobView& job, const Slots& slots);

}  // namespace bmc::codegen
