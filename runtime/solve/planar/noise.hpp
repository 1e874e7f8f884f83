// Rounding errors, simulated and magnified.
//
// Two runs that only round differently can agree on a wrong number, since both may cancel to exactly 0 or
// lose the same term to underflow. So the second run shakes each factor of each product by its own random
// amount, far more than rounding could. What the result can bear of that, it can bear of rounding.
#pragma once

#include <array>

#include "runtime/solve/planar/big_float.hpp"
#include "runtime/solve/planar/numbers.hpp"
#include "runtime/support/quick_random.hpp"

namespace bmc::planar {

class Noise {
 public:
  Noise(int bits, bool is_on) : bits_(bits), is_on_(is_on), size_(std::ldexp(1, kLoudness - bits)) {}

  [[nodiscard]] int bits() const { return bits_; }

  template <typename Real>
  void shake(Real* numbers, std::size_t count) {
    while (is_on_ && count > 0) {
      const std::size_t some = std::min(count, kRun);
      state_ = next_bits(state_);
      const double* amounts = table() + ((state_ >> 32U) % kStarts);
      // Of a copy, which the numbers cannot overlap, so that the loop is vectorised.
      const Noise own = *this;
      for (std::size_t at = 0; at < some; ++at) own.shake(numbers[at], amounts + at);
      numbers += some;
      count -= some;
    }
  }

  // Stands in for a pivot that is exactly 0. It differs between the runs, so the check sees if it matters.
  template <typename Real>
  [[nodiscard]] Real tiny() const {
    return scaled(Real{1.0}, (is_on_ ? kLoudness : 0) - bits_);
  }

 private:
  static constexpr int kLoudness = 8;             // bits above a rounding error
  static constexpr double kUnderflow = 0x1p-850;  // more than a double loses at the bottom of its range
  static constexpr std::size_t kRun = 256;
  static constexpr std::size_t kStarts = 1024;

  // Of either sign, and never near 0.
  static const double* table() {
    static const auto amounts = [] {
      std::array<double, kStarts + (3 * kRun)> made{};
      RandomStream random(0);
      for (double& amount : made) amount = (random.below(2) == 0 ? -1 : 1) * (0.25 + random.uniform());
      return made;
    }();
    return amounts.data();
  }

  void shake(double& number, const double* amount) const {
    number += *amount * ((number * size_) + kUnderflow);
  }
  void shake(DoubleDouble& number, const double* amount) const {
    number = exact_sum(number.high, number.low + (*amount * ((number.high * size_) + kUnderflow)));
  }
  void shake(BigFloat& number, const double* amount) const {
    add_product(number, number, scaled(BigFloat(*amount), kLoudness - bits_));
  }
  template <typename Real>
  void shake(Series<Real>& number, const double* amount) const {
    shake(number.value, amount);
    shake(number.slope, amount + kRun);
    shake(number.bend, amount + (2 * kRun));
  }

  int bits_;
  bool is_on_;
  double size_;
  std::uint64_t state_ = 0;
};

}  // namespace bmc::planar
