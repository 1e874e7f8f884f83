// What a contraction computes with: how entries multiply, and how the terms of a sum combine.
#pragma once

#include <memory>

#include "compiler/codegen/ir/ratio.hpp"

namespace bmc::codegen {

using Entry = std::vector<Value>;  // its parts

class Semiring {
 public:
  Semiring(std::string own_name, unsigned part_count, bool plain)
      : name(std::move(own_name)), parts(part_count), is_plain(plain) {}
  Semiring(const Semiring&) = delete;
  Semiring& operator=(const Semiring&) = delete;
  virtual ~Semiring() = default;

  [[nodiscard]] virtual Entry multiply(const Entry& a, const Entry& b) const = 0;
  [[nodiscard]] virtual Entry add(const Entry& a, const Entry& b) const = 0;
  // Applied to the inputs of a pass, which is too short for a mantissa to grow out of range.
  [[nodiscard]] virtual Entry settled(Entry entry) const { return entry; }

  std::string name;
  unsigned parts;
  // Whether the first part is a plain weight. Such weights are scaled between passes, and guarded.
  bool is_plain;
};

// Sums of weights: a double, or a mantissa and an exponent. Each of `tracked` quantities that add up term by
// term has two more parts, for its mean and its variance.
std::unique_ptr<Semiring> sum_product(bool extended, unsigned tracked = 0);

// The weight in an entry of such a sum that tracks nothing.
Ratio weight_of(const Entry& entry);

// The largest logarithm of a weight, and how many states reach it in as many more parts as given: none, a
// double, or a mantissa and an exponent.
std::unique_ptr<Semiring> max_plus(unsigned count_parts);

}  // namespace bmc::codegen
