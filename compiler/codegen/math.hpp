// Vector arithmetic emitted inline. LLVM's own vector exp and log become one libm call for each lane.
#pragma once

#include "compiler/codegen/ir.hpp"

namespace bmc::codegen {

using ir::Value;

inline constexpr double kExpLimit = 700;

// e^x, with x first limited to +-kExpLimit.
Value exp(Value x);

// e^-x for x >= 0; exactly 0 beyond kExpLimit.
Value exp_of_minus(Value x);

// log(1 + x) for x in [0, 1].
Value log1p(Value x);

Value is_finite(Value x);

// A number with its rounding error.
struct Precise {
  Value high;
  Value low;
};
Precise add(Precise sum, Value term);

// Adds in pairs.
Value sum_of(std::vector<Value> terms);
Value sum_of_lanes(Value vector);

// For as many vectors as each has lanes: the transpose, and the vector of their sums.
std::vector<Value> transpose(std::vector<Value> vectors);
Value sums_of_lanes(std::vector<Value> vectors);

}  // namespace bmc::codegen
