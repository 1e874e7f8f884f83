// Moves numbers between the caller's row-major arrays and vectors that have one row in each lane.
#pragma once

#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ir/math.hpp"

namespace bmc::codegen {

// The rows of one block. Lanes past the last row repeat it, so they read valid data; what they add must be 0.
class Rows {
 public:
  Rows(Value first, Value total, unsigned lanes)
      : first_(first), count_(min(total - first, lanes)), lanes_(lanes) {}

  [[nodiscard]] Value first() const { return first_; }
  [[nodiscard]] Value count() const { return count_; }

  [[nodiscard]] Value is_real_row() const {
    std::vector<Value> indices;
    for (unsigned index = 0; index < lanes_; ++index)
      indices.push_back(first_.builder().constant(ir::kReal, index));
    return from_lanes(indices) < convert(count_, ir::Type::Kind::Real);
  }

  // Where each lane's row starts.
  [[nodiscard]] std::vector<Value> starts(Value array, Value stride) const {
    std::vector<Value> addresses;
    for (unsigned index = 0; index < lanes_; ++index)
      addresses.push_back(element(array, (first_ + min(count_ - 1, index)) * stride));
    return addresses;
  }

 private:
  Value first_;
  Value count_;
  unsigned lanes_;
};

inline Value gather(const std::vector<Value>& starts, Value column) {
  std::vector<Value> scalars;
  scalars.reserve(starts.size());
  for (const Value& start : starts) scalars.push_back(load(ir::kReal, element(start, column)));
  return from_lanes(scalars);
}

inline void scatter_add(const std::vector<Value>& starts, Value column, Value amounts) {
  for (unsigned index = 0; index < starts.size(); ++index)
    add_to(element(starts[index], column), lane(amounts, index));
}

}  // namespace bmc::codegen
