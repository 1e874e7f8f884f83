// Table steps, with one row in each lane. A table has a slot for each joint state: the unit in bit 0 and its
// neighbours above. Summing leaves the result in the even slots and P(on | neighbours) in the odd ones. The
// reverse pass finds P(neighbours) in the even slots, makes the joint distribution, and folds it arm by arm.
#include "compiler/codegen/ops/bit_sets.hpp"
#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {
namespace {

using lower::Opcode;

struct JointStates {
  Value first;
  Value width;

  [[nodiscard]] Value size() const { return 2 << width; }

  // Visits the slots of off and on for each state of the neighbours.
  void for_states(const std::function<void(Value, Value)>& visit) const {
    first.builder().repeat(first, first + size(), 2, [&](Value off) { visit(off, off + 1); });
  }
};

// Visits each slot of a child's result with the first joint state that agrees with it.
void for_child_states(Value child, Value bits, const std::function<void(Value, Value)>& visit) {
  const ir::Variable slot = child.builder().variable(child);
  for_subsets(bits, [&](Value state) {
    visit(slot.get(), state);
    slot.set(slot.get() + 2);
  });
}

// Doubles the table for one more neighbour.
void add_arm(Slots& slots, const JointStates& table, Value arm) {
  const Ratio weight = slots.ratio(arm);
  table.for_states([&](Value off, Value on) {
    slots.copy_ratio(off + table.size(), {1});
    slots.set_ratio(on + table.size(), slots.ratio(on) * weight);
  });
}

void absorb(Slots& slots, const JointStates& table, Value child, Value bits) {
  for_child_states(child, bits, [&](Value source, Value state) {
    const Ratio factor = slots.ratio(source);
    for_subsets(bits ^ (table.size() - 1),
                [&](Value rest) { slots.gain(table.first + state + rest, factor); });
  });
}

// Results are scaled so that the first is 1, which keeps them within the guard for as long as can be.
void sum(Slots& slots, const JointStates& table, std::optional<Value> clamp) {
  const auto mass_and_chance = [&](Value off) -> std::pair<Ratio, Value> {
    const RatioSum both = add(slots.ratio(off), slots.ratio(off + 1));
    const Value chance = both.second / both.total.mantissa;
    if (!clamp) return {both.total, chance};
    return {select(is_nan(*clamp), both.total, select(*clamp == 1, slots.ratio(off + 1), slots.ratio(off))),
            select(is_nan(*clamp), chance, max(*clamp, 0))};
  };
  const Ratio first = mass_and_chance(table.first).first;
  slots.multiply_z(first);
  const Ratio scale = reciprocal(first);
  table.for_states([&](Value off, Value on) {
    const auto [mass, chance] = mass_and_chance(off);
    slots.set_ratio(off, mass * scale);
    slots.set(on, chance);
  });
}

void make_joint(const Slots& slots, const JointStates& table) {
  slots.builder().when(table.width == 0, [&] { slots.set(table.first, 1); });
  table.for_states([&](Value off, Value on) {
    const Value both = slots.get(off);
    const Value with_on = both * slots.get(on);
    slots.set(on, with_on);
    slots.set(off, both - with_on);
  });
}

void spread(const Slots& slots, const JointStates& table, Value child, Value bits) {
  for_child_states(child, bits, [&](Value destination, Value state) {
    const ir::Variable sum = slots.builder().variable(slots.constant(0));
    for_subsets(bits ^ (table.size() - 1),
                [&](Value rest) { sum.set(sum.get() + slots.get(table.first + state + rest)); });
    slots.set(destination, sum.get());
  });
}

// What the unit's value adds to a moment, in one state of its neighbours.
Value first_moment(const Slots& slots, Value off) {
  return slots.bipolar() ? slots.get(off + 1) - slots.get(off) : slots.get(off + 1);
}

// Sums the last neighbour out, and leaves its correlation with the unit.
void fold_arm(const Slots& slots, const JointStates& table, Value arm) {
  const ir::Variable moment = slots.builder().variable(slots.constant(0));
  table.for_states([&](Value off, Value on) {
    const Value upper = first_moment(slots, off + table.size());
    moment.set(moment.get() + (slots.bipolar() ? upper - first_moment(slots, off) : upper));
    for (const Value& slot : {off, on}) slots.set(slot, slots.get(slot) + slots.get(slot + table.size()));
  });
  slots.set(arm, moment.get());
}

}  // namespace

void emit_table_operation(Slots& slots, lower::Shape shape, const Operands& operands) {
  const JointStates table{operands[0], operands[1]};
  switch (shape.opcode) {
    case Opcode::TableField:
      slots.copy_ratio(table.first, {1});
      slots.copy_ratio(table.first + 1, slots.ratio(operands[1]));
      break;
    case Opcode::TableArm: add_arm(slots, table, operands[2]); break;
    case Opcode::TableAbsorb: absorb(slots, table, operands[2], operands[3]); break;
    default: sum(slots, table, shape.masked ? std::optional(slots.get(operands[2])) : std::nullopt);
  }
}

void emit_table_operation_back(Slots& slots, lower::Shape shape, const Operands& operands) {
  const JointStates table{operands[0], operands[1]};
  switch (shape.opcode) {
    case Opcode::TableField: {
      const Value mean = first_moment(slots, table.first);
      // Rounding must not give a forbidden state a chance.
      slots.set(operands[1],
                shape.size == 0 ? mean : mean / (slots.get(table.first) + slots.get(table.first + 1)));
      break;
    }
    case Opcode::TableArm: fold_arm(slots, table, operands[2]); break;
    case Opcode::TableAbsorb: spread(slots, table, operands[2], operands[3]); break;
    default: make_joint(slots, table);
  }
}

}  // namespace bmc::codegen
