// The code of one operation of a program. lower/program.hpp lists the operands of each.
#pragma once

#include "compiler/codegen/ops/slots.hpp"

namespace bmc::codegen {

// The part of a step table that belongs to one operation.
struct Operands {
  Value first;
  Value end;

  Value operator[](std::size_t index) const { return table_entry(first, index); }

  // Visits the operands after the first `skipped`, `width` at a time.
  void for_rest(std::size_t skipped, std::size_t width,
                const std::function<void(const Operands&)>& visit) const {
    const ir::Variable next = first.builder().variable(first + (4 * skipped));
    first.builder().repeat_while([&] { return next.get() != end; },
                                 [&] {
                                   visit({next.get(), end});
                                   next.set(next.get() + (4 * width));
                                 });
  }
};

// From terms and clamped values to the logarithms of couplings. These take sums of any size.
void emit_term_operation(Slots& slots, lower::Shape shape, const Operands& operands);

void emit_lookup(Slots& slots, const Operands& operands, Value lists);

// The function that Start calls, for slots of one layout and domain.
ir::Function define_exponentials(const Kernel& kernel, const Layout& layout, const Slots& slots,
                                 unsigned vector_lanes);
void emit_start(Slots& slots, const Operands& operands, ir::Function exponentials);

// The decimation rules, from their formulas.
void emit_rule(Slots& slots, lower::Shape shape, std::span<const Value> places);
void emit_rule_back(Slots& slots, lower::Shape shape, std::span<const Value> places);

void emit_table_operation(Slots& slots, lower::Shape shape, const Operands& operands);
void emit_table_operation_back(Slots& slots, lower::Shape shape, const Operands& operands);

void emit_contraction_operation(Slots& slots, lower::Shape shape, const Operands& operands, Value lists);
void emit_contraction_operation_back(Slots& slots, lower::Shape shape, const Operands& operands, Value lists);

// Whether a unit's values are those of the state, which is an Int.
inline Value is_in_state(Value values, Value state) {
  return max(values, 0) == convert(state, ir::Type::Kind::Real);
}

}  // namespace bmc::codegen
