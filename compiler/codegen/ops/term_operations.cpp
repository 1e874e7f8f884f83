// With s = 2x - 1, a field h s is 2h x - h, and a weight v s s' is 4v x x' - 2v x - 2v x' + v. So a +-1
// unit's field is recoded as if its free neighbours were off.
#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {
namespace {

using lower::Opcode;

Value sum_of_terms(const Slots& slots, const Operands& operands, std::size_t first) {
  const ir::Variable sum = slots.builder().variable(slots.constant(-0.0));
  operands.for_rest(first, 1, [&](const Operands& term) { sum.set(sum.get() + slots.term(term[0])); });
  return sum.get();
}

// Of the links after the first operand, of which there is at least one.
Value dot(const Slots& slots, const Operands& operands) {
  const ir::Variable sum = slots.builder().variable(slots.term(operands[1]) * slots.get(operands[2]));
  operands.for_rest(3, 2, [&](const Operands& link) {
    sum.set(multiply_add(slots.term(link[0]), slots.get(link[1]), sum.get()));
  });
  return sum.get();
}

// The amount for 0/1 units. What that leaves out goes to log Z.
Value recoded(Slots& slots, Value amount, int factor) {
  if (!slots.bipolar()) return amount;
  slots.add_to_log_z(-amount);
  return amount * factor;
}

}  // namespace

void emit_lookup(Slots& slots, const Operands& operands, Value lists) {
  const ir::Variable sum = slots.builder().variable(slots.constant(0));
  operands.for_rest(3, 2, [&](const Operands& pair) {
    sum.set(multiply_add(max(slots.get(pair[0]), 0), convert(pair[1], ir::Type::Kind::Real), sum.get()));
  });
  const Value entries = whole_number(sum.get());
  const Value list = lists + (operands[lower::kListOperand] * 4);
  const Value first_count = operands[0] - operands[2];
  std::vector<Value> weights;
  for (unsigned row = 0; row < slots.lanes(); ++row) {
    const Value term = table_entry(list, slots.lanes() > 1 ? lane(entries, row) : entries);
    weights.push_back(load(ir::kReal, element(slots.term_address(term), slots.mode().per_row ? row : 0)));
    add_to(element(slots.address(first_count + term), row), slots.builder().constant(ir::kReal, 1));
  }
  slots.add_to_log_z(slots.lanes() > 1 ? from_lanes(weights) : weights[0]);
}

void emit_term_operation(Slots& slots, lower::Shape shape, const Operands& operands) {
  const Value first = operands[0];
  switch (shape.opcode) {
    case Opcode::TermSum: store(slots.term_address(first), sum_of_terms(slots, operands, 1)); break;
    case Opcode::Field:
      slots.set(first, recoded(slots, slots.term(operands[1]) - sum_of_terms(slots, operands, 2), 2));
      break;
    case Opcode::Weight: slots.set(first, recoded(slots, slots.term(operands[1]), 4)); break;
    case Opcode::Blank: slots.clear(first, operands[1]); break;
    case Opcode::Entry:
    case Opcode::Dot: slots.set(first, dot(slots, operands)); break;
    case Opcode::Indicator:
      slots.set(first, select(is_in_state(slots.get(operands[1]), operands[2]), slots.constant(1), 0));
      break;
    case Opcode::Product: slots.set(first, slots.get(operands[1]) * slots.get(operands[2])); break;
    case Opcode::Violation:
      slots.set(lower::kEnergySlot, select(slots.get(first) != 0, kLogOfZero, slots.get(lower::kEnergySlot)));
      break;
    case Opcode::Clamp:
      slots.set(first, recoded(slots, dot(slots, operands), 2) +
                           (slots.shares_seeds() ? slots.shared_seeds().get(first) : slots.get(first)));
      break;
    default: slots.add_to_log_z(slots.get(first) * dot(slots, operands));
  }
}

}  // namespace bmc::codegen
