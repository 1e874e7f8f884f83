// The functions that run a kernel's sweeps.
//
// A large network gets one loop for each shape of operation, fed from constant step tables, so its code does
// not grow with it. A small one gets straight-line code with every operand in place.
#pragma once

#include <map>

#include "compiler/codegen/ops/frame.hpp"

namespace bmc::codegen {

enum class Stage : std::uint8_t { Seed, Forward, Reverse };

// One stage of all programs, as data that every variant shares.
struct StepTables {
  StepTables(ir::Builder& builder, const Kernel& kernel, Stage stage);

  std::vector<lower::Shape> shapes;
  Value operands;
  Value runs;        // (index into shapes, first operand, end of operands)
  Value first_runs;  // for each program, and one past the last
};

class Sweeps {
 public:
  // `tables` has one entry for each stage, or none for straight-line code.
  Sweeps(ir::Builder& builder, const Kernel& kernel, const std::vector<StepTables>& tables, Layout layout,
         unsigned vector_lanes, std::string prefix);

  // In the ratio domain, a sweep may stop early once the guard has failed.
  void run(Stage stage, Mode mode, Value workspace, Value program);

  // Whether the forward sweep starts from seeds that all rows share, or from seeds made for its own rows.
  [[nodiscard]] bool shares_seeds(Mode mode) const;

 private:
  [[nodiscard]] bool applies(Stage stage, lower::Shape shape, Mode mode) const;
  ir::Function define(Stage stage, Mode mode);
  void emit_from_tables(Stage stage, Mode mode, ir::Builder::Arguments arguments);
  void emit_straight_line(const lower::Program& program, Stage stage, Mode mode, bool hot,
                          ir::Builder::Arguments arguments);
  void emit_run(Frame& frame, lower::Shape shape, Value first, Value end);
  ir::Function operation_function(lower::Shape shape, Mode mode);

  ir::Builder& builder_;
  const Kernel& kernel_;
  const std::vector<StepTables>& tables_;
  Layout layout_;
  unsigned vector_lanes_;
  std::string prefix_;
  std::map<std::pair<Stage, Mode>, ir::Function> sweeps_;
  std::map<std::pair<lower::Shape, Mode>, ir::Function> operations_;
};

}  // namespace bmc::codegen
