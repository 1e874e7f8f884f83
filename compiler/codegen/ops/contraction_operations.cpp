// Contractions with one row in each lane. Unlike ratios, entries may be 0. A plain one is then exactly 0,
// which the guard on the others keeps from ever being an underflow; an extended one has the exponent
// kLogOfZero.
#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {
namespace {

using lower::Opcode;

void for_slots(Value first, Value count, const std::function<void(Value slot)>& visit) {
  first.builder().repeat(first, first + count, 1, visit);
}

class Contraction {
 public:
  Contraction(Slots& slots, unsigned operand_count, const Operands& words, Value lists)
      : slots_(slots),
        builder_(slots.builder()),
        result_(words[0]),
        entries_(words[2]),
        walk_(lists + (words[lower::kListOperand] * 4)),
        terms_(words[3]),
        last_uses_(words[4]) {
    for (std::size_t first = 5; operands_.size() < operand_count; first += 3)
      operands_.push_back({words[first], words[first + 1], words[first + 2]});
  }

  // Plain results are scaled to add up to 1.
  void forward() {
    const ir::Variable total = builder_.variable(slots_.constant(0));
    builder_.repeat(entries_, [&](Value entry) {
      const Ratio sum = sum_of_terms(entry);
      if (sum.exponent)
        return slots_.set_ratio(result_ + entry, {sum.mantissa, max(*sum.exponent, kLogOfZero)});
      slots_.set(result_ + entry, sum.mantissa);
      total.set(total.get() + sum.mantissa);
    });
    if (slots_.extended()) return;
    slots_.multiply_z({total.get()});
    const Value scale = 1 / total.get();
    slots_.set(result_ + (entries_ * 2), scale);
    for_slots(result_, entries_, [&](Value slot) {
      const Value sum = slots_.get(slot);
      slots_.set(slot, sum * scale);
      // A total of 0 fails the guard, and so is left to extended numbers.
      slots_.guard({select((sum == 0) & (total.get() > 0), 1, sum * scale)});
    });
  }

  // Shares each entry's probability among its terms.
  void back() {
    for (std::size_t which = 0; which < operands_.size(); ++which) {
      const Operand& operand = operands_[which];
      slots_.clear(operand.first + operand.entries, ((last_uses_ >> which) & 1) * operand.entries);
    }
    const Value scale = slots_.extended() ? slots_.constant(1) : slots_.get(result_ + (entries_ * 2));
    builder_.repeat(entries_, [&](Value entry) {
      const Ratio sum = slots_.ratio(result_ + entry);
      const Value factor =
          select(sum.mantissa > 0, slots_.get(result_ + entries_ + entry) * scale / sum.mantissa, 0);
      for_terms(entry, [&](std::span<const Slots> at) {
        const Ratio own = product(at);

        const Value share =
            own.mantissa * (own.exponent ? factor * power_of_two(*own.exponent - *sum.exponent) : factor);
        for (std::size_t which = 0; which < at.size(); ++which)
          add_to(at[which].address(operands_[which].entries), share);
      });
    });
  }

 private:
  struct Operand {
    Value first;
    Value stride;
    Value entries;
  };

  // Visits each term of an entry, with slots that start at each of its factors.
  void for_terms(Value entry, const std::function<void(std::span<const Slots> at)>& visit) const {
    std::vector<ir::Variable> next;
    for (const Operand& operand : operands_)
      next.push_back(builder_.variable(
          slots_.bytes(operand.first + table_entry(walk_, (entry * operands_.size()) + next.size()))));
    builder_.repeat(terms_, [&](Value /*term*/) {
      std::vector<Slots> at;
      for (std::size_t which = 0; which < next.size(); ++which) {
        at.push_back(slots_.moved(next[which].get()));
        next[which].set(next[which].get() + slots_.bytes(operands_[which].stride));
      }
      visit(at);
    });
  }

  static Ratio product(std::span<const Slots> at) {
    Ratio so_far = at[0].ratio(0);
    for (const Slots& factor : at.subspan(1)) so_far = so_far * factor.ratio(0);
    return so_far;
  }

  [[nodiscard]] Ratio sum_of_terms(Value entry) const {
    const ir::Variable mantissa = builder_.variable(slots_.constant(0));
    const ir::Variable exponent = builder_.variable(slots_.constant(4 * kLogOfZero));
    const auto so_far = [&] {
      return slots_.extended() ? Ratio{mantissa.get(), exponent.get()} : Ratio{mantissa.get()};
    };
    for_terms(entry, [&](std::span<const Slots> at) {
      const Ratio sum = add(so_far(), product(at)).total;
      mantissa.set(sum.mantissa);
      if (sum.exponent) exponent.set(*sum.exponent);
    });
    return so_far();
  }

  Slots& slots_;
  ir::Builder& builder_;
  Value result_;
  Value entries_;
  Value walk_;
  Value terms_;
  Value last_uses_;
  std::vector<Operand> operands_;
};

void exclude(const Slots& slots, const Operands& operands) {
  const Value clamp = slots.get(operands[3]);
  const Value kept = is_nan(clamp) | is_in_state(clamp, operands[4]);
  const Ratio zero =
      slots.extended() ? Ratio{slots.constant(1), slots.constant(kLogOfZero)} : Ratio{slots.constant(0)};
  slots.builder().repeat(operands[0], operands[0] + (operands[1] * operands[2]), operands[2],
                         [&](Value slot) { slots.copy_ratio(slot, select(kept, slots.ratio(slot), zero)); });
}

}  // namespace

void emit_contraction_operation(Slots& slots, lower::Shape shape, const Operands& operands, Value lists) {
  switch (shape.opcode) {
    case Opcode::Exclude: exclude(slots, operands); break;
    case Opcode::Clear: slots.clear(operands[0], operands[1]); break;
    case Opcode::Total: slots.multiply_z(slots.ratio(operands[0])); break;
    default: Contraction(slots, shape.size, operands, lists).forward();
  }
}

void emit_contraction_operation_back(Slots& slots, lower::Shape shape, const Operands& operands,
                                     Value lists) {
  const Value first = operands[0];
  if (shape.opcode == Opcode::Contract) return Contraction(slots, shape.size, operands, lists).back();
  if (shape.opcode == Opcode::Total) return slots.set(first + 1, 1);
  if (shape.opcode == Opcode::Move)
    return for_slots(first, operands[1], [&](Value slot) { slots.set(slot, slots.get(slot + operands[1])); });
  const ir::Variable sum = slots.builder().variable(slots.constant(0));
  operands.for_rest(1, 2, [&](const Operands& pair) {
    sum.set(multiply_add(slots.get(pair[0]), slots.get(pair[1]), sum.get()));
  });
  slots.set(first, sum.get());
}

}  // namespace bmc::codegen
