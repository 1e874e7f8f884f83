// Table steps, with one row in each lane. A table has a slot for each joint state: the unit in bit 0 and its
// neighbours above. Summing leaves the result in the even slots and P(on | neighbours) in the odd ones. The
// reverse sweep finds P(neighbours) in the even slots, and leaves the joint distribution.
#include "compiler/codegen/ops/bit_sets.hpp"
#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {
namespace {

using lower::Opcode;

struct Table {
  Value first;
  Value width;

  [[nodiscard]] Value size() const { return 2 << width; }

  // Visits the slots of off and on for each state of the first `neighbours` neighbours.
  void for_states(Value neighbours, const std::function<void(Value, Value)>& visit) const {
    first.builder().repeat(first, first + (2 << neighbours), 2, [&](Value off) { visit(off, off + 1); });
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

void build(Frame& frame, const Table& table, Value own) {
  frame.set(table.first + 1, frame.coupling(own));
  frame.builder().repeat(table.width, [&](Value arm) {
    const Value weight = frame.coupling(own + 1 + arm);
    table.for_states(arm, [&](Value /*off*/, Value on) {
      const Value field = frame.get(on);
      if (frame.in_ratios()) {
        frame.set_coupling(on + (2 << arm), field * weight);
      } else {
        frame.set(on + (2 << arm), field + weight);
        if (frame.bipolar()) frame.set(on, field - weight);
      }
    });
  });
  table.for_states(table.width, [&](Value off, Value on) {
    if (frame.in_ratios()) {
      frame.set(off, 1);
    } else {
      frame.set_coupling(off, frame.bipolar() ? -frame.get(on) : 0);
      frame.set_coupling(on, frame.get(on));
    }
  });
}

void absorb(Frame& frame, const Table& table, Value child, Value bits) {
  for_child_states(child, bits, [&](Value source, Value state) {
    const Precise factor = frame.in_ratios() ? Precise{frame.get(source)} : frame.get_precise(source);
    for_subsets(bits ^ (table.size() - 1), [&](Value rest) {
      const Value slot = table.first + state + rest;
      if (frame.in_ratios()) {
        frame.gain(slot, factor.high);
      } else {
        const Precise entry = frame.get_precise(slot);
        frame.set_precise(slot, add({entry.high, entry.low + factor.low}, factor.high));
      }
    });
  });
}

// Results are scaled so that the first is 1, which keeps them within the guard for as long as can be.
void sum_ratios(Frame& frame, const Table& table, std::optional<Value> clamp) {
  const auto masses = [&](Value off) {
    const Value on_mass = clamp ? select(*clamp < 1, 0, frame.get(off + 1)) : frame.get(off + 1);
    return std::pair{on_mass, on_mass + (clamp ? select(*clamp == 1, 0, frame.get(off)) : frame.get(off))};
  };
  const Value first = masses(table.first).second;
  frame.multiply_z(first);
  const Value scale = 1 / first;
  table.for_states(table.width, [&](Value off, Value on) {
    const auto [on_mass, mass] = masses(off);
    frame.set_coupling(off, mass * scale);
    frame.set(on, on_mass / mass);
  });
}

void sum_logs(Frame& frame, const Table& table, std::optional<Value> clamp) {
  table.for_states(table.width, [&](Value off, Value on) {
    const Precise low = frame.get_precise(off);
    const Precise high = frame.get_precise(on);
    const Value log_odds = (high.high - low.high) + (high.low - low.low);
    Value favours_on = log_odds > 0;
    Value odds = exp_of_minus(abs(log_odds));
    if (clamp) {
      favours_on = select(is_nan(*clamp), favours_on, *clamp == 1);
      odds = select(is_nan(*clamp), odds, 0);
    }
    frame.set_precise(
        off,
        add({select(favours_on, high.high, low.high), select(favours_on, high.low, low.low)}, log1p(odds)));
    frame.set(on, select(favours_on, 1, odds) / (1 + odds));
  });
  frame.builder().when(table.width == 0, [&] { frame.add_to_log_z(frame.coupling(table.first)); });
}

void back(Frame& frame, const Table& table, Value own) {
  ir::Builder& builder = frame.builder();
  builder.when(table.width == 0, [&] { frame.set(table.first, 1); });
  const auto first_moment = [&](Value off) {
    return frame.bipolar() ? frame.get(off + 1) - frame.get(off) : frame.get(off + 1);
  };
  const ir::Variable mean = builder.variable(frame.constant(0));
  table.for_states(table.width, [&](Value off, Value on) {
    const Value both = frame.get(off);
    frame.set(on, both * frame.get(on));
    frame.set(off, both - frame.get(on));
    mean.set(mean.get() + first_moment(off));
  });
  frame.set(own, mean.get());
  builder.repeat(table.width, [&](Value arm) {
    const ir::Variable with_on = builder.variable(frame.constant(0));
    for_subsets((table.size() - 2) ^ (2 << arm), [&](Value rest) {
      with_on.set(with_on.get() + first_moment(table.first + (2 << arm) + rest));
    });
    frame.set(own + 1 + arm, frame.bipolar() ? multiply_add(with_on.get(), 2, -mean.get()) : with_on.get());
  });
}

void spread(const Frame& frame, const Table& table, Value child, Value bits) {
  for_child_states(child, bits, [&](Value destination, Value state) {
    const ir::Variable sum = frame.builder().variable(frame.constant(0));
    for_subsets(bits ^ (table.size() - 1),
                [&](Value rest) { sum.set(sum.get() + frame.get(table.first + state + rest)); });
    frame.set(destination, sum.get());
  });
}

}  // namespace

void emit_table_operation(Frame& frame, lower::Shape shape, Operands operands) {
  const Table table{operands[0], operands[1]};
  switch (shape.opcode) {
    case Opcode::TableBuild: build(frame, table, operands[2]); break;
    case Opcode::TableAbsorb: absorb(frame, table, operands[2], operands[3]); break;
    case Opcode::TableBack: back(frame, table, operands[2]); break;
    case Opcode::TableSpread: spread(frame, table, operands[2], operands[3]); break;
    default:
      (frame.in_ratios() ? sum_ratios : sum_logs)(
          frame, table, shape.masked ? std::optional(frame.get(operands[2])) : std::nullopt);
  }
}

}  // namespace bmc::codegen
