#include "compiler/codegen/ir/math.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numbers>

namespace bmc::codegen {
namespace {

// The Padé approximant of e^r of degree 6 is (E + r O) / (E - r O), where these are E and O in r^2.
constexpr std::array kExpEven{1.0, 5.0 / 44, 1.0 / 792, 1.0 / 665280};
constexpr std::array kExpOdd{1.0 / 2, 1.0 / 66, 1.0 / 15840};

// Chebyshev fit of (e^r - 1 - r) / r^2 for |r| <= ln(2) / 32, and 2^(j / 16).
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

Value polynomial(std::span<const double> coefficients, Value x) {
  Value sum = coefficients.back();
  for (std::size_t power = coefficients.size() - 1; power-- > 0;)
    sum = multiply_add(sum, x, coefficients[power]);
  return sum;
}

// For |r| <= ln(2) / 2. The divider would be idle otherwise.
Value exp_of_small(Value r) {
  const Value square = r * r;
  const Value odd = polynomial(kExpOdd, square) * r;
  return multiply_add(odd / (polynomial(kExpEven, square) - odd), 2, 1);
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
  const double rounder = has_vector_tables(x) ? kRounder / kSixteenthPowers.size() : kRounder;
  const Value shifted = multiply_add(x, std::numbers::log2e, rounder);
  const Value exponent = shifted - rounder;
  const Value r = multiply_add(exponent, -kLn2Low, multiply_add(exponent, -kLn2High, x));
  if (!has_vector_tables(x)) return real_from_bits(bits_of(exp_of_small(r)) + (bits_of(shifted) << 52));
  const Value square = r * r;
  const Value power = look_up(kSixteenthPowers, bits_of(shifted));
  const Value excess = multiply_add(polynomial(kShortExpSeries, r), square, r);
  return times_power_of_two(multiply_add(power, excess, power), exponent);
}

Value exp_of_minus(Value x) {
  return select(x < kExpLimit, exp(-min(x, kExpLimit)), 0);
}

Value nearest_whole(Value x) {
  return (x + kRounder) - kRounder;
}

Value whole_number(Value x) {
  return bits_of(x + kRounder) & std::numeric_limits<std::uint32_t>::max();
}

Value log1p(Value x) {
  // log(1 + x) = 2 atanh(x / (2 + x)), taken of half the argument where that is nearer to 1.
  const Value halve = x > std::numbers::sqrt2 - 1;
  const Value f = select(halve, multiply_add(x, 0.5, -0.5), x);
  const Value s = f / (f + 2);
  const Value square = multiply_add(s, s, 1e-40);  // the constant keeps its powers from going subnormal
  const Value tail = polynomial(kAtanhSeries, square) * square;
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
  return {exp_of_small(max(min(rest, 1), -1)), whole};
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
  return real_from_bits(bits_of(max(n + (kRounder + kExponentBias), kRounder)) << 52);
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

Value sum_of_lanes(Value vector, unsigned lanes) {
  while (vector.type().lanes > lanes) vector = halves(vector).first + halves(vector).second;
  return vector;
}

Value largest_of_lanes(Value vector, unsigned lanes) {
  while (vector.type().lanes > lanes) vector = max(halves(vector).first, halves(vector).second);
  return vector;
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
  if (vectors[0].type().lanes < vectors.size()) return sum_of(transpose(vectors));
  for (Value& vector : vectors) vector = sum_of_lanes(vector, vectors.size());
  for (std::size_t size = vectors.size() / 2; size > 0; size /= 2) {
    for (std::size_t index = 0; index < size; ++index) {
      const auto [lower, upper] = exchange(vectors[index], vectors[index + size], static_cast<int>(size));
      vectors[index] = lower + upper;
    }
  }
  return vectors[0];
}

}  // namespace bmc::codegen
