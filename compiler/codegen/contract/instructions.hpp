// The loops over one tile that make up a pass. lower/contractions.hpp says what each does.
#pragma once

#include "compiler/codegen/contract/job.hpp"

namespace bmc::codegen {

// Where an instruction finds its tensors.
struct TileView {
  JobView job;
  Value tile;
  Value task;
  Value scratch;
  Value result;  // the action's own
};

// Runs the instruction at this address, and returns the least plain weight that it made. Those of
// probabilities are left out unless `with_back` holds.
Value emit_instruction(const TileView& tile, Value instruction, const Semiring& semiring,
                       unsigned vector_lanes, bool with_back);

}  // namespace bmc::codegen
