// Vector arithmetic emitted inline. LLVM's own vector exp and log become one libm call for each lane.
#pragma once

#include "compiler/codegen/ir/ir.hpp"

namespace bmc::codegen {

using ir::Value;

inline constexpr double kExpLimit = 700;

// e^x for |x| <= kExpLimit.
Value exp(Value x);

// e^-x for x >= 0; exactly 0 beyond kExpLimit.
Value exp_of_minus(Value x);

// log(1 + x) for x in [0, 1].
Value log1p(Value x);

// For a normal x > 0.
Value log(Value x);

Value is_finite(Value x);
Value nearest_whole(Value x);  // or, from 2^51 on, a near one
Value whole_number(Value x);   // of a real from 0 to 2^32, as an Int

// mantissa * 2^exponent. The exponent is a whole number in a double, so nothing over- or underflows.
struct Extended {
  Value mantissa;
  Value exponent;
};
Extended extended_exp(Value x);
Extended normalised(Extended x);  // with its mantissa in [1, 2)
Value log(Extended x);            // of a normalised number
inline Extended operator*(const Extended& a, const Extended& b) {
  return {a.mantissa * b.mantissa, a.exponent + b.exponent};
}

// 2^n for a whole n <= 1024; exactly 0 where that is not a normal number.
Value power_of_two(Value n);

// Of a normal number above 0: its mantissa in [1, 2), and its exponent as an Int, plus kExponentBias.
inline constexpr std::int64_t kExponentBias = 1023;
Value mantissa_of(Value positive);
Value biased_exponent_of(Value positive);

// A number with its rounding error.
struct Precise {
  Value high;
  Value low;
};
Precise add(Precise sum, Value term);

// Adds in pairs.
Value sum_of(std::vector<Value> terms);

// Each folds a vector in halves until no more than `lanes` are left.
Value sum_of_lanes(Value vector, unsigned lanes = 1);
Value largest_of_lanes(Value vector, unsigned lanes = 1);

// Counts of vectors and lanes are powers of two.
std::vector<Value> transpose(std::vector<Value> vectors);
Value sums_of_lanes(std::vector<Value> vectors);

}  // namespace bmc::codegen
