#include "compiler/codegen/ir/ratio.hpp"

namespace bmc::codegen {

Ratio operator*(const Ratio& a, const Ratio& b) {
  if (a.exponent && b.exponent) return {a.mantissa * b.mantissa, *a.exponent + *b.exponent};
  return {a.mantissa * b.mantissa, a.exponent ? a.exponent : b.exponent};
}

Ratio reciprocal(const Ratio& a) {
  return {1 / a.mantissa, a.exponent ? std::optional(-*a.exponent) : std::nullopt};
}

Ratio sqrt(const Ratio& a) {
  if (!a.exponent) return {sqrt(a.mantissa)};
  const Value half = nearest_whole(*a.exponent * 0.5);
  const Value rest = multiply_add(half, -2, *a.exponent);
  return {sqrt(select(rest > 0, a.mantissa * 2, select(rest < 0, a.mantissa * 0.5, a.mantissa))), half};
}

Ratio select(Value condition, const Ratio& a, const Ratio& b) {
  const Value mantissa = select(condition, a.mantissa, b.mantissa);
  if (!a.exponent && !b.exponent) return {mantissa};
  return {mantissa, select(condition, a.exponent.value_or(0), b.exponent.value_or(0))};
}

RatioSum add(const Ratio& a, const Ratio& b) {
  if (!a.exponent && !b.exponent) return {{fusable_sum(a.mantissa, b.mantissa)}, a.mantissa, b.mantissa};
  const Value exponent = max(a.exponent.value_or(0), b.exponent.value_or(0));
  const auto aligned = [&](const Ratio& term) {
    return term.mantissa * power_of_two(term.exponent ? *term.exponent - exponent : -exponent);
  };
  const Value first = aligned(a);
  const Value second = aligned(b);
  return {{fusable_sum(first, second), exponent}, first, second};
}

}  // namespace bmc::codegen
