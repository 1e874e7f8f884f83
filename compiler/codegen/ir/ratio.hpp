// The exponential of a field or weight, in either of the two forms that kernels keep it in.
#pragma once

#include <optional>

#include "compiler/codegen/ir/math.hpp"

namespace bmc::codegen {

// With an exponent it is an Extended number, and without one a plain double. Arithmetic leaves mantissas as
// they come, so a result is normalised before it is stored.
struct Ratio {
  Value mantissa;
  std::optional<Value> exponent = std::nullopt;
};

Ratio operator*(const Ratio& a, const Ratio& b);
Ratio reciprocal(const Ratio& a);
Ratio sqrt(const Ratio& a);
Ratio select(Value condition, const Ratio& a, const Ratio& b);

// A sum, with its two terms as mantissas of the sum's own exponent.
struct RatioSum {
  Ratio total;
  Value first;
  Value second;
};
RatioSum add(const Ratio& a, const Ratio& b);

}  // namespace bmc::codegen
