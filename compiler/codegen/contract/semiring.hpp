// What a contraction computes with: how entries multiply, and how the terms of a sum combine.
#pragma once

#include <memory>

#include "compiler/codegen/ir/ratio.hpp"

namespace bmc::codegen {

using Entry = std::vector<Value>;  // its parts

class Semiring {
 public:
  Semiring(std::string own_name, unsigned part_count, bool plain, bool zeros)
      : name(std::move(own_name) + (zeros ? ".zeros" : "")),
        parts(part_count),
        is_plain(plain),
        has_zeros(zeros) {}
  Semiring(const Semiring&) = delete;
  Semiring& operator=(const Semiring&) = delete;
  virtual ~Semiring() = default;

  [[nodiscard]] virtual Entry multiply(const Entry& a, const Entry& b) const = 0;
  [[nodiscard]] virtual Entry add(const Entry& a, const Entry& b) const = 0;
  // Applied to the inputs of a pass, which is too short for a mantissa to grow out of range.
  [[nodiscard]] virtual Entry settled(Entry entry) const { return entry; }

  // A plain weight below this may have lost digits; one that overflows shows in a total. Beside true zeros,
  // the product of any two others must not be taken for one.
  [[nodiscard]] double least_plain() const { return has_zeros ? 0x1p-500 : 0x1p-1000; }
  // What the guard sees of a plain weight: NaN, which it passes over, for a true zero.
  [[nodiscard]] Value to_guard(Value weight) const {
    return has_zeros ? real_from_bits(bits_of(weight) - 1) : weight;
  }

  std::string name;
  unsigned parts;
  // Whether the first part is a plain weight. Such weights are scaled between passes, and guarded.
  bool is_plain;
  // Whether some weights are truly 0. Unless they are plain, their logarithm is about kLogOfZero.
  bool has_zeros;
};

// Sums of weights: a double, or a mantissa and an exponent. Each of `tracked` quantities that add up term by
// term has two more parts, for its mean and its variance.
std::unique_ptr<Semiring> sum_product(bool extended, unsigned tracked = 0, bool zeros = false);

// The weight in an entry of such a sum that tracks nothing.
Ratio weight_of(const Entry& entry);

// The largest logarithm of a weight, and how many states reach it in as many more parts as given: none, a
// double, or a mantissa and an exponent.
std::unique_ptr<Semiring> max_plus(unsigned count_parts, bool zeros = false);

}  // namespace bmc::codegen
