#pragma once

namespace bmc {

// A sum that keeps its own rounding error (Knuth's two-sum), so the error does not grow with its length.
struct Compensated {
  double high = 0;
  double low = 0;

  Compensated& operator+=(double term) {
    const double sum = high + term;
    const double added = sum - high;
    low += (high - (sum - added)) + (term - added);
    high = sum;
    return *this;
  }

  Compensated& operator+=(const Compensated& other) {
    low += other.low;
    return *this += other.high;
  }

  [[nodiscard]] double minus(const Compensated& other) const {
    return (high - other.high) + (low - other.low);
  }
  [[nodiscard]] double value() const { return high + low; }
};

}  // namespace bmc
