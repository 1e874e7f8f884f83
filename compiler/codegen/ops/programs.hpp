// The functions that run a kernel's programs.
//
// There is one loop for each kind of operation, fed from constant step tables, so the code does not grow with
// the network.
#pragma once

#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {

// The operations of all programs, as data that every variant shares.
struct StepTables {
  StepTables(ir::Builder& builder, const Kernel& kernel);

  std::vector<lower::Shape> kinds;  // shapes, without the sizes of sums
  Value operands;
  Value lists;
  Value runs;        // (index into kinds, first operand, end of operands, operands of one operation)
  Value first_runs;  // for each program, and one past the last
};

class Programs {
 public:
  Programs(ir::Builder& builder, const Kernel& kernel, const StepTables& tables, Layout layout,
           unsigned vector_lanes, std::string prefix);

  // Leaves log Z and the tape in the slots. In the plain domain it may stop early once the guard has failed.
  void run_forward(Mode mode, Value workspace, Value program);
  // Only narrow contractions need to know in which domain that was.
  void run_reverse(Value workspace, Value program, std::optional<Value> is_extended = {});

  // Shared seeds are made when first needed. This drops those of an earlier call.
  void forget_seeds(Value workspace) const;

 private:
  enum class Direction : std::uint8_t { Forward, Reverse };

  [[nodiscard]] Slots slots_in(Value workspace, Mode mode) const;
  [[nodiscard]] unsigned lanes_in_call(lower::Shape shape, const Slots& slots) const;
  void run(Direction direction, Mode mode, Value workspace, Value program);
  void restart_from_seeds(const Slots& slots, Value program);
  void emit_runs(Direction direction, const Slots& slots, Value program);
  void emit_operation(Direction direction, std::span<Slots> parts, lower::Shape shape,
                      const Operands& operands);
  ir::Function loop_over_run(Direction direction, lower::Shape shape, Mode mode);

  ir::Builder& builder_;
  const Kernel& kernel_;
  const StepTables& tables_;
  Layout layout_;
  unsigned vector_lanes_;
  std::string prefix_;
};

}  // namespace bmc::codegen
