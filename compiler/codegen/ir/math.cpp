#include "compiler/codegen/ir/math.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numbers>
#include <numeric>

namespace bmc::codegen {
namespace {

// Chebyshev fit of (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
constexpr std::array kExpSeries{0.5000000000000001,    0.16666666666666669,   0.04166666666662413,
                                0.008333333333330062,  0.0013888888917213717, 0.00019841269863053618,
                                2.4801521295954376e-5, 2.7557268459997064e-6, 2.7620088445409746e-7,
                                2.510038549551032e-8};

// The same for |r| <= ln(2) / 32, and 2^(j / 16).
constexpr std::array kShortExpSeries{0.5, 0.1666666666530169, 0.04166666666496045, 0.008333449701253456,
                                     0.0013889034348599464};
constexpr std::array kSixteenthPowers{
    0x1.0000000000000p+0, 0x1.0b5586cf9890fp+0, 0x1.172b83c7d517bp+0, 0x1.2387a6e756238p+0,
    0x1.306fe0a31b715p+0, 0x1.3dea64c123422p+0, 0x1.4bfdad5362a27p+0, 0x1.5ab07dd485429p+0,
    0x1.6a09e667f3bcdp+0, 0x1.7a11473eb0187p+0, 0x1.8ace5422aa0dbp+0, 0x1.9c49182a3f090p+0,
    0x1.ae89f995ad3adp+0, 0x1.c199bdd85529cp+0, 0x1.d5818dcfba487p+0, 0x1.ea4afa2a490dap+0};

// Chebyshev fit, in s^2, of (2 atanh(s) - 2s) / s^3 for |s| <= 3 - 2 sqrt(2).
constexpr std::array kAtanhSeries{0.666666666666667,   0.39999999999899444, 0.2857142862600327,
                                  0.22222211130259878, 0.18182889455674947, 0.15331710618210773,
                                  0.14616585424888623};

// ln 2 in two parts; the first is short enough that its multiples are exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

constexpr double kRounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits

// Horner's rule in x^2 over pairs of terms, which halves the chain of dependent operations.
Value polynomial(std::span<const double> coefficients, Value x, Value square) {
  const auto pair = [&](std::size_t first) {
    return first + 1 < coefficients.size() ? multiply_add(x, coefficients[first + 1], coefficients[first])
                                           : Value(coefficients[first]);
  };
  std::size_t first = (coefficients.size() - 1) / 2 * 2;
  Value sum = pair(first);
  while (first > 0) sum = multiply_add(sum, square, pair(first -= 2));
  return sum;
}

Value exp_within_limits(Value x) {
  const double rounder = has_vector_tables(x) ? kRounder / kSixteenthPowers.size() : kRounder;
  const Value shifted = multiply_add(x, std::numbers::log2e, rounder);
  const Value exponent = shifted - rounder;
  const Value r = multiply_add(exponent, -kLn2Low, multiply_add(exponent, -kLn2High, x));
  const Value square = r * r;
  if (has_vector_tables(x)) {
    const Value power = look_up(kSixteenthPowers, bits_of(shifted));
    const Value excess = multiply_add(polynomial(kShortExpSeries, r, square), square, r);
    return times_power_of_two(multiply_add(power, excess, power), exponent);
  }
  const Value mantissa = multiply_add(polynomial(kExpSeries, r, square), square, r) + 1;
  return real_from_bits(bits_of(mantissa) + (bits_of(shifted) << 52));
}

// One round of a transpose: swaps the blocks of `size` lanes that lie off the diagonal.
std::pair<Value, Value> exchange(Value a, Value b, int size) {
  const auto lanes = static_cast<int>(a.type().lanes);
  std::vector<int> lower(lanes);
  std::vector<int> upper(lanes);
  for (int index = 0; index < lanes; ++index) {
    lower[index] = (index & size) == 0 ? index : lanes + index - size;
    upper[index] = lower[index] + size;
  }
  return {pick_lanes(a, b, lower), pick_lanes(a, b, upper)};
}

}  // namespace

Value exp(Value x) {
  return exp_within_limits(has_vector_tables(x) ? x : max(min(x, kExpLimit), -kExpLimit));
}

Value exp_of_minus(Value x) {
  return select(x < kExpLimit, exp_within_limits(-min(x, kExpLimit)), 0);
}

Value log1p(Value x) {
  // log(1 + x) = 2 atanh(x / (2 + x)), taken of half the argument where that is nearer to 1.
  const Value halve = x > std::numbers::sqrt2 - 1;
  const Value f = select(halve, multiply_add(x, 0.5, -0.5), x);
  const Value s = f / (f + 2);
  const Value square = multiply_add(s, s, 1e-40);  // the constant keeps its powers from going subnormal
  const Value tail = polynomial(kAtanhSeries, square, square * square) * square;
  // 2s = f - s f, so the division's rounding touches only a small correction.
  const Value logarithm = multiply_add(s, tail - f, f);
  return select(halve, logarithm + std::numbers::ln2, logarithm);
}

Value mantissa_of(Value positive) {
  return real_from_bits((bits_of(positive) & ((std::int64_t{1} << 52) - 1)) |
                        std::bit_cast<std::int64_t>(1.0));
}

Value biased_exponent_of(Value positive) {
  return bits_of(positive) >> 52;
}

Extended extended_exp(Value x) {
  const Value whole = multiply_add(x, std::numbers::log2e, kRounder) - kRounder;
  // Beyond 2^52 the remainder is all rounding, and need only be kept small.
  const Value rest = multiply_add(whole, -kLn2Low, multiply_add(whole, -kLn2High, x));
  return {exp_within_limits(max(min(rest, 1), -1)), whole};
}

Extended normalised(Extended x) {
  const Value exponent =
      real_from_bits(biased_exponent_of(x.mantissa) | std::bit_cast<std::int64_t>(kRounder)) -
      (kRounder + kExponentBias);
  return {mantissa_of(x.mantissa), x.exponent + exponent};
}

Value log(Extended x) {
  return multiply_add(x.exponent, std::numbers::ln2, log1p(x.mantissa - 1));
}

Value log(Value x) {
  return log(normalised({x, 0}));
}

Value power_of_two(Value n) {
  return select(n >= -kExpLimit, real_from_bits(bits_of(n + (kRounder + kExponentBias)) << 52), 0);
}

Value is_finite(Value x) {
  return abs(x) < std::numeric_limits<double>::infinity();
}

Precise add(Precise sum, Value term) {
  const Value high = sum.high + term;
  const Value added = high - sum.high;
  return {high, sum.low + ((sum.high - (high - added)) + (term - added))};
}

Value sum_of(std::vector<Value> terms) {
  for (std::size_t next = 0; next + 1 < terms.size(); next += 2)
    terms.push_back(terms[next] + terms[next + 1]);
  return terms.back();
}

Value sum_of_lanes(Value vector) {
  while (vector.type().lanes > 1) {
    const auto [low, high] = halves(vector);
    vector = low + high;
  }
  return vector;
}

Value side_by_side(std::span<const Value> parts) {
  if (parts[0].type().lanes == 1) return from_lanes(parts);
  if (parts.size() == 1) return parts[0];
  return joined(side_by_side(parts.first(parts.size() / 2)), side_by_side(parts.last(parts.size() / 2)));
}

Value part_of(Value whole, std::size_t index, std::size_t count) {
  if (count == 1) return whole;
  std::vector<int> picks(whole.type().lanes / count);
  std::iota(picks.begin(), picks.end(), index * picks.size());
  return pick_lanes(whole, whole, picks);
}

std::vector<Value> transpose(std::vector<Value> vectors) {
  if (vectors[0].type().lanes == 1) return {from_lanes(vectors)};
  if (vectors.size() > vectors[0].type().lanes) {
    const auto middle = vectors.begin() + (std::ssize(vectors) / 2);
    std::vector<Value> columns = transpose({vectors.begin(), middle});
    std::ranges::transform(columns, transpose({middle, vectors.end()}), columns.begin(), ir::joined);
    return columns;
  }
  if (vectors.size() < vectors[0].type().lanes) {
    std::vector<Value> highs;
    for (Value& vector : vectors) std::tie(vector, highs.emplace_back()) = halves(vector);
    vectors = transpose(vectors);
    std::ranges::copy(transpose(highs), std::back_inserter(vectors));
    return vectors;
  }
  for (std::size_t size = 1; size < vectors.size(); size *= 2) {
    for (std::size_t index = 0; index < vectors.size(); ++index) {
      if ((index & size) != 0) continue;
      std::tie(vectors[index], vectors[index + size]) =
          exchange(vectors[index], vectors[index + size], static_cast<int>(size));
    }
  }
  return vectors;
}

Value sums_of_lanes(std::vector<Value> vectors) {
  for (std::size_t size = 1; size < vectors.size(); size *= 2) {
    for (std::size_t index = 0; index < vectors.size(); index += 2 * size) {
      const auto [lower, upper] = exchange(vectors[index], vectors[index + size], static_cast<int>(size));
      vectors[index] = lower + upper;
    }
  }
  return vectors[0];
}

}  // namespace bmc::codegen
