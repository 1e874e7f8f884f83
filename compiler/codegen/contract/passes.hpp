// The functions that run the action of a ContractionJob, whose factors are in place.
#pragma once

#include "compiler/codegen/contract/job.hpp"

namespace bmc::codegen {

struct PassFunctions {
  // double tile(job, tile, task) returns the least plain weight.
  ir::Function tile;
  // void task(job, task)
  ir::Function task;
  // int finish(job) follows the tasks of a forward action. It scales the result, and returns whether plain
  // weights have left their range.
  ir::Function finish;
};

// They are built for the builder's current instruction set, which has `vector_lanes`.
PassFunctions define_passes(ir::Builder& builder, const Semiring& semiring, unsigned vector_lanes,
                            bool with_back);

}  // namespace bmc::codegen
