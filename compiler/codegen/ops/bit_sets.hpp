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

}  // namespace bmc::codegen
