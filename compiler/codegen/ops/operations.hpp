// The code of one operation of a program. lower/program.hpp lists the operands of each.
#pragma once

#include "compiler/codegen/ops/slots.hpp"

namespace bmc::codegen {

// Numbers that are known while compiling, or a part of a step table.
class Operands {
 public:
  Operands(ir::Builder& builder, std::span<const std::uint32_t> known) : builder_(&builder), known_(known) {}
  Operands(Value first, Value end) : builder_(&first.builder()), table_({first, end}) {}

  Value operator[](std::size_t index) const {
    return table_ ? table_entry(table_->first, index) : builder_->integer(known_[index]);
  }

  // Visits the operands from `first` on, `width` at a time.
  void for_rest(std::size_t first, std::size_t width,
                const std::function<void(const Operands&)>& visit) const {
    if (!table_) {
      for (; first < known_.size(); first += width) visit({*builder_, known_.subspan(first, width)});
      return;
    }
    const ir::Variable next = builder_->variable(table_->first + (4 * first));
    builder_->repeat_while([&] { return next.get() != table_->second; },
                           [&] {
                             visit({next.get(), table_->second});
                             next.set(next.get() + (4 * width));
                           });
  }

 private:
  ir::Builder* builder_;
  std::span<const std::uint32_t> known_;
  std::optional<std::pair<Value, Value>> table_;
};

// From terms and clamped values to the logarithms of couplings. These take sums of any size.
void emit_term_operation(Slots& slots, lower::Shape shape, const Operands& operands);

// The function that Start calls, for slots of one layout and domain.
ir::Function define_exponentials(const Kernel& kernel, const Layout& layout, const Slots& slots,
                                 unsigned vector_lanes);
void emit_start(Slots& slots, const Operands& operands, ir::Function exponentials);

// The decimation rules, from their formulas.
void emit_rule(Slots& slots, lower::Shape shape, std::span<const Value> places);
void emit_rule_back(Slots& slots, lower::Shape shape, std::span<const Value> places);

void emit_table_operation(Slots& slots, lower::Shape shape, const Operands& operands);
void emit_table_operation_back(Slots& slots, lower::Shape shape, const Operands& operands);

}  // namespace bmc::codegen
