#pragma once

#include "compiler/codegen/ops/parameters.hpp"
#include "compiler/codegen/ops/programs.hpp"
#include "compiler/codegen/ops/wide_tables.hpp"

namespace bmc::codegen {

// The constant data that the passes of all variants share.
struct KernelData {
  KernelData(ir::Builder& builder, const Kernel& kernel);

  StepTables step_tables;
  std::vector<LayerData> layers;
  Parameters parameters;
  Results results;
  WideData wide;
  Value state_counts;  // for each input, and each output too unless the network is an Ising one
  std::optional<Value> term_factors;  // two slots for each term: its real inputs, or kOneSlot. Only if edges
                                      // have any, and there are no further terms
};

// The program for the rows of a call, as an Int; kNone if the kernel has none.
Value choose_program(const Kernel& kernel, const Call& call, Value some_missing);

// Whether that program has wide tables.
Value is_wide(const Kernel& kernel, Value program);

}  // namespace bmc::codegen
