// The code of one operation of a program. lower/program.hpp lists the operands of each.
#pragma once

#include "compiler/codegen/ops/frame.hpp"

namespace bmc::codegen {

using Operands = std::span<const Value>;

// Between terms and slots: seeding and clamping.
void emit_term_operation(Frame& frame, lower::Shape shape, Operands operands);

// Those of them that take an exp in the ratio domain. A frame of one lane can do a batch with one vector exp.
bool takes_exponential(lower::Shape shape);
void emit_exponentials(Frame& frame, lower::Shape shape, std::span<const std::vector<Value>> batch);

// The decimation rules, from their formulas.
void emit_rule_operation(Frame& frame, lower::Shape shape, Operands operands);

void emit_table_operation(Frame& frame, lower::Shape shape, Operands operands);

}  // namespace bmc::codegen
