// Table indices as sets of bits, in generated code.
#pragma once

#include "compiler/codegen/ir/math.hpp"

namespace bmc::codegen {

// Visits the numbers whose bits all lie in `bits`, in ascending order.
inline void for_subsets(Value bits, const std::function<void(Value)>& visit) {
  ir::Builder& builder = bits.builder();
  const ir::Variable subset = builder.variable(builder.integer(0));
  const ir::Variable more = builder.variable(builder.constant(ir::kBool, 1));
  builder.repeat_while([&] { return more.get(); },
                       [&] {
                         visit(subset.get());
                         subset.set((subset.get() - bits) & bits);
                         more.set(subset.get() != 0);
                       });
}

// Visits each bit of `bits` from the lowest, with the bit that it becomes once they are packed together.
// Returns 2 to the number of bits.
inline Value for_bits(Value bits, const std::function<void(Value bit, Value packed)>& visit) {
  ir::Builder& builder = bits.builder();
  const ir::Variable left = builder.variable(bits);
  const ir::Variable packed = builder.variable(builder.integer(1));
  builder.repeat_while([&] { return left.get() != 0; },
                       [&] {
                         visit(left.get() & -left.get(), packed.get());
                         left.set(left.get() & (left.get() - 1));
                         packed.set(packed.get() << 1);
                       });
  return packed.get();
}

inline Value count_subsets(Value bits) {
  return for_bits(bits, [](Value /*bit*/, Value /*packed*/) {});
}

// The bits of `number` that lie in `bits`, packed together.
inline Value pack_bits(Value number, Value bits) {
  const ir::Variable result = bits.builder().variable(bits.builder().integer(0));
  for_bits(bits, [&](Value bit, Value packed) {
    result.set(result.get() | select((number & bit) != 0, packed, 0));
  });
  return result.get();
}

inline Value unpack_bits(Value number, Value bits) {
  const ir::Variable result = bits.builder().variable(bits.builder().integer(0));
  for_bits(bits, [&](Value bit, Value packed) {
    result.set(result.get() | select((number & packed) != 0, bit, 0));
  });
  return result.get();
}

}  // namespace bmc::codegen
