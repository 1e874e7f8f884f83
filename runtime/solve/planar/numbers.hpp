// The kinds of number that a Pfaffian is taken in. Each has the four operations, and the functions that
// `double` has here.
#pragma once

#include <algorithm>
#include <cmath>

namespace bmc::planar {

inline double to_double(double number) {
  return number;
}
// Some function that grows with the number's magnitude, and never overflows.
inline double magnitude(double number) {
  return std::abs(number);
}
inline int exponent_of(double number) {
  return number == 0 || !std::isfinite(number) ? 0 : std::ilogb(number);
}
inline double scaled(double number, int exponent) {
  return std::ldexp(number, exponent);
}
inline void add_product(double& sum, double a, double b) {
  sum += a * b;
}

// Two doubles whose sum has about 106 bits (Dekker, "A floating-point technique for extending the available
// precision").
struct DoubleDouble {
  double high = 0;
  double low = 0;
};

inline DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double added = sum - a;
  return {sum, (a - (sum - added)) + (b - added)};
}

inline DoubleDouble operator-(DoubleDouble a) {
  return {-a.high, -a.low};
}
inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}
inline DoubleDouble operator-(DoubleDouble a, DoubleDouble b) {
  return a + -b;
}
inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const double product = a.high * b.high;
  return exact_sum(product, std::fma(a.high, b.high, -product) + ((a.high * b.low) + (a.low * b.high)));
}
inline DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble rough{a.high / b.high};
  return exact_sum(rough.high, (a - (rough * b)).high / b.high);
}

inline double to_double(DoubleDouble number) {
  return number.high;
}
inline double magnitude(DoubleDouble number) {
  return std::abs(number.high);
}
inline int exponent_of(DoubleDouble number) {
  return exponent_of(number.high);
}
inline DoubleDouble scaled(DoubleDouble number, int exponent) {
  return {scaled(number.high, exponent), scaled(number.low, exponent)};
}
inline void add_product(DoubleDouble& sum, DoubleDouble a, DoubleDouble b) {
  sum = sum + (a * b);
}

// The first terms of a Taylor series: value + slope t + bend t^2.
template <typename Real>
struct Series {
  Series() = default;
  explicit Series(double constant) : value{constant} {}
  Series(const Real& a, const Real& b, const Real& c) : value(a), slope(b), bend(c) {}

  friend Series operator-(const Series& a) { return {-a.value, -a.slope, -a.bend}; }
  friend Series operator+(const Series& a, const Series& b) {
    return {a.value + b.value, a.slope + b.slope, a.bend + b.bend};
  }
  friend Series operator-(const Series& a, const Series& b) { return a + -b; }
  friend Series operator*(const Series& a, const Series& b) {
    Series product;
    add_product(product, a, b);
    return product;
  }
  friend Series operator/(const Series& a, const Series& b) {
    const Real first = a.value / b.value;
    const Real second = (a.slope - (first * b.slope)) / b.value;
    return {first, second, (a.bend - (first * b.bend) - (second * b.slope)) / b.value};
  }

  friend double to_double(const Series& a) { return to_double(a.value); }
  friend double magnitude(const Series& a) { return magnitude(a.value); }
  friend int exponent_of(const Series& a) { return exponent_of(a.value); }
  friend Series scaled(const Series& a, int exponent) {
    return {scaled(a.value, exponent), scaled(a.slope, exponent), scaled(a.bend, exponent)};
  }
  friend void add_product(Series& sum, const Series& a, const Series& b) {
    add_product(sum.value, a.value, b.value);
    add_product(sum.slope, a.value, b.slope);
    add_product(sum.slope, a.slope, b.value);
    add_product(sum.bend, a.value, b.bend);
    add_product(sum.bend, a.slope, b.slope);
    add_product(sum.bend, a.bend, b.value);
  }

  Real value{};
  Real slope{};
  Real bend{};
};

// The logarithm of a number's magnitude. Its constant term is only as good as a double.
template <typename Real>
Real logarithm(const Real& number) {
  const int exponent = exponent_of(number);
  return Real{std::log(std::abs(to_double(scaled(number, -exponent)))) + (exponent * M_LN2)};
}

template <typename Real>
Series<Real> logarithm(const Series<Real>& number) {
  const Real slope = number.slope / number.value;
  return {logarithm(number.value), slope, (number.bend / number.value) - scaled(slope * slope, -1)};
}

// A product that cannot overflow.
template <typename Real>
struct Scaled {
  static constexpr int kExponentOfZero = -(1 << 29);

  void operator*=(const Real& factor) {
    mantissa = mantissa * factor;
    const int shift = exponent_of(mantissa);
    mantissa = scaled(mantissa, -shift);
    exponent = std::max(exponent + shift, kExponentOfZero);
  }

  Real mantissa{1.0};
  int exponent = 0;
};

}  // namespace bmc::planar
