#include "runtime/solve/planar/big_float.hpp"

#include <cmath>

namespace bmc::planar {
namespace {

thread_local int precision = 0;

}  // namespace

void BigFloat::set_precision(int bits) {
  precision = bits;
}

BigFloat::BigFloat() {
  const int bits = precision;
  const std::size_t limbs = (bits + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS;
  if (limbs > short_digits_.size())
    long_digits_ = std::make_unique<mp_limb_t[]>(limbs);  // NOLINT(modernize-avoid-c-arrays)
  mpfr_custom_init_set(&number_, MPFR_ZERO_KIND, 0, bits,
                       long_digits_ ? long_digits_.get() : short_digits_.data());
}

BigFloat::BigFloat(double number) : BigFloat() {
  mpfr_set_d(&number_, number, MPFR_RNDN);
}

BigFloat::BigFloat(const BigFloat& other) : BigFloat() {
  *this = other;
}

BigFloat::BigFloat(int (*operation)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t), const BigFloat& a,
                   const BigFloat& b)
    : BigFloat() {
  operation(&number_, &a.number_, &b.number_, MPFR_RNDN);
}

BigFloat& BigFloat::operator=(const BigFloat& other) {
  if (this != &other) mpfr_set(&number_, &other.number_, MPFR_RNDN);
  return *this;
}

BigFloat operator-(const BigFloat& a) {
  BigFloat negated;
  mpfr_neg(&negated.number_, &a.number_, MPFR_RNDN);
  return negated;
}

BigFloat operator+(const BigFloat& a, const BigFloat& b) {
  return {mpfr_add, a, b};
}
BigFloat operator-(const BigFloat& a, const BigFloat& b) {
  return {mpfr_sub, a, b};
}
BigFloat operator*(const BigFloat& a, const BigFloat& b) {
  return {mpfr_mul, a, b};
}
BigFloat operator/(const BigFloat& a, const BigFloat& b) {
  return {mpfr_div, a, b};
}

double to_double(const BigFloat& number) {
  return mpfr_get_d(&number.number_, MPFR_RNDN);
}

double magnitude(const BigFloat& number) {
  if (mpfr_zero_p(&number.number_)) return -HUGE_VAL;
  long exponent = 0;
  const double mantissa = mpfr_get_d_2exp(&exponent, &number.number_, MPFR_RNDN);
  return static_cast<double>(exponent) + std::abs(mantissa);
}

int exponent_of(const BigFloat& number) {
  return mpfr_regular_p(&number.number_) ? static_cast<int>(mpfr_get_exp(&number.number_) - 1) : 0;
}

BigFloat scaled(const BigFloat& number, int exponent) {
  BigFloat result;
  mpfr_mul_2si(&result.number_, &number.number_, exponent, MPFR_RNDN);
  return result;
}

void add_product(BigFloat& sum, const BigFloat& a, const BigFloat& b) {
  if (mpfr_zero_p(&a.number_) || mpfr_zero_p(&b.number_)) return;
  const BigFloat product = a * b;
  mpfr_add(&sum.number_, &sum.number_, &product.number_, MPFR_RNDN);
}

}  // namespace bmc::planar
