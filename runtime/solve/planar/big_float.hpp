// An MPFR number, with the precision that its thread had when it was made.
#pragma once

#include <mpfr.h>

#include <array>
#include <memory>

namespace bmc::planar {

class BigFloat {
 public:
  static void set_precision(int bits);

  BigFloat();
  explicit BigFloat(double number);
  BigFloat(const BigFloat& other);
  BigFloat& operator=(const BigFloat& other);
  ~BigFloat() = default;

  friend BigFloat operator-(const BigFloat& a);
  friend BigFloat operator+(const BigFloat& a, const BigFloat& b);
  friend BigFloat operator-(const BigFloat& a, const BigFloat& b);
  friend BigFloat operator*(const BigFloat& a, const BigFloat& b);
  friend BigFloat operator/(const BigFloat& a, const BigFloat& b);

  // As in numbers.hpp.
  friend double to_double(const BigFloat& number);
  friend double magnitude(const BigFloat& number);
  friend int exponent_of(const BigFloat& number);
  friend BigFloat scaled(const BigFloat& number, int exponent);
  friend void add_product(BigFloat& sum, const BigFloat& a, const BigFloat& b);

 private:
  BigFloat(int (*operation)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t), const BigFloat& a,
           const BigFloat& b);

  __mpfr_struct number_{};
  // Allocating would take longer than the arithmetic of a short number.
  std::array<mp_limb_t, 5> short_digits_{};
  std::unique_ptr<mp_limb_t[]> long_digits_;  // NOLINT(modernize-avoid-c-arrays): smaller than a vector
};

}  // namespace bmc::planar
