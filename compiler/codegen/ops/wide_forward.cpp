#include <cmath>

#include "compiler/codegen/ops/wide_step.hpp"

namespace bmc::codegen {
namespace {

using namespace lower;

constexpr std::size_t kChildrenBetweenNormalising = 128;  // each at most doubles a mantissa
constexpr double kImpossible = -1e305;                    // an exponent below any that a valid job has

// A block's products, in the scratch space or on the stack: mantissas and exponents for off, then for on.
struct Products {
  Value address;
  unsigned lanes;

  [[nodiscard]] Value at(int part, Value entry) const {
    return element(address, entry + (part * kBlockEntries));
  }
  [[nodiscard]] Extended get(int on, Value entry) const {
    return {load(ir::reals(lanes), at(2 * on, entry)), load(ir::reals(lanes), at((2 * on) + 1, entry))};
  }
  void set(int on, Value entry, const Extended& value) const {
    store(at(2 * on, entry), value.mantissa);
    store(at((2 * on) + 1, entry), value.exponent);
  }
};

// Repeats a child's few entries over the lanes whose other bits it does not depend on.
Value spread_over_lanes(Value entries, unsigned in_lanes, unsigned lanes) {
  if (in_lanes == 0) return broadcast(entries, lanes);
  std::vector<int> picks(lanes);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    for (unsigned bit = lanes / 2; bit > 0; bit /= 2) {
      if ((in_lanes & bit) != 0) picks[lane] = (2 * picks[lane]) + ((lane & bit) != 0 ? 1 : 0);
    }
  }
  return pick_lanes(entries, entries, picks);
}

// The unit's own factors as far as they depend on the bits within a block. Every block starts from these.
void tabulate_low_factors(const WideStep& step) {
  const Products low{step.scratch(), 1};
  low.set(1, step.builder().integer(0), step.coupling(step.word(kOwnSlots)));
  step.builder().repeat(step.block_bits, [&](Value bit) {
    const Extended weight = step.coupling(step.slot_of_bit(bit));
    step.builder().repeat(1 << bit, [&](Value entry) {
      low.set(1, entry + (1 << bit), normalised(low.get(1, entry) * weight));
    });
  });
  step.builder().repeat(step.block_size, [&](Value entry) {
    low.set(0, entry, {step.slots.constant(1), step.slots.constant(0)});
  });
}

// The rest of its factors, for off and for on. A clamp rules one of them out.
std::array<Extended, 2> high_factors(const WideStep& step, Value first_entry) {
  ir::Builder& builder = step.builder();
  const ir::Variable mantissa = builder.variable(step.slots.constant(1));
  const ir::Variable exponent = builder.variable(step.slots.constant(0));
  builder.repeat(step.block_bits, step.width, 1, [&](Value bit) {
    const Extended weight = step.coupling(step.slot_of_bit(bit));
    const Value on = ((first_entry >> bit) & 1) != 0;
    mantissa.set(mantissa.get() * select(on, weight.mantissa, 1));
    exponent.set(exponent.get() + select(on, weight.exponent, 0));
  });
  const ir::Variable clamp = builder.variable(step.slots.constant(NAN));
  builder.when(step.word(kClampSlot) != kNone, [&] { clamp.set(step.slots.get(step.word(kClampSlot))); });
  const Extended on = normalised({mantissa.get(), exponent.get()});
  return {Extended{step.slots.constant(1), select(clamp.get() == 1, kImpossible, step.slots.constant(0))},
          Extended{on.mantissa, select(clamp.get() < 1, kImpossible, on.exponent)}};
}

void absorb_child(const WideStep& step, Value words, Value first_entry, const Products& from,
                  const Products& to) {
  const Value bits = table_entry(words, 1);
  const Value half = count_subsets(bits);
  const Value entries = element(step.at(table_entry(words, 0)), pack_bits(first_entry, bits));
  step.for_vectors(bits, [&](unsigned in_lanes, Value entry, Value child_entry) {
    const auto part = [&](int quarter) {
      return spread_over_lanes(
          step.get(entries, child_entry + (half * quarter), 1U << std::popcount(in_lanes)), in_lanes,
          step.lanes);
    };
    for (const int on : {0, 1}) to.set(on, entry, from.get(on, entry) * Extended{part(on), part(2 + on)});
  });
}

void sum_block(const WideStep& step, Value first_entry, const Products& products) {
  const std::array<Extended, 2> high = high_factors(step, first_entry);
  const Value result = element(step.at(step.word(kTablePlace)), first_entry);
  const Value tape = element(step.at(step.word(kTapePlace)), first_entry);
  const auto sum = [&](bool keep_tape) {
    step.builder().repeat(0, step.block_size, step.lanes, [&](Value entry) {
      const Extended off = products.get(0, entry) * high[0];
      const Extended on = products.get(1, entry) * high[1];
      const Value exponent = max(off.exponent, on.exponent);
      const Value on_mass = on.mantissa * power_of_two(on.exponent - exponent);
      const Value mass = multiply_add(off.mantissa, power_of_two(off.exponent - exponent), on_mass);
      const Extended total = normalised({mass, exponent});
      store(element(result, entry), total.mantissa);
      store(element(result, entry + step.size), total.exponent);
      if (keep_tape) store(element(tape, entry), on_mass / mass);
    });
  };
  step.builder().when(step.word(kTapePlace) != kNone, [&] { sum(true); }, [&] { sum(false); });
}

void forward_block(const WideStep& step, Value block) {
  ir::Builder& builder = step.builder();
  const Value first_entry = block << step.block_bits;
  const Products own{builder.stack_bytes(4 * kBlockEntries * sizeof(double)), step.lanes};
  const auto so_far = [&](Value children) {
    return Products{select(children == 0, step.scratch(), own.address), step.lanes};
  };
  builder.repeat(step.word(kChildCount), [&](Value child) {
    absorb_child(step, step.child_words(child), first_entry, so_far(child), own);
    builder.when(((child + 1) & (kChildrenBetweenNormalising - 1)) == 0, [&] {
      builder.repeat(0, step.block_size, step.lanes, [&](Value entry) {
        for (const int on : {0, 1}) own.set(on, entry, normalised(own.get(on, entry)));
      });
    });
  });
  sum_block(step, first_entry, so_far(step.word(kChildCount)));
}

}  // namespace

ir::Function define_wide_forward(ir::Builder& builder, const Kernel& kernel, const std::string& prefix,
                                 unsigned lanes) {
  const ir::Function task = builder.define(
      {prefix + ".forward_block", ir::kVoid, {ir::kPointer, ir::kInt}},
      [&](const auto& arguments) { forward_block(WideStep(kernel, arguments[0], lanes), arguments[1]); });
  return builder.define(
      {prefix + ".forward", ir::kVoid, {ir::kPointer, ir::kPointer}}, [&](const auto& arguments) {
        WideStep step(kernel, arguments[1], lanes);
        tabulate_low_factors(step);
        step.run_tasks(Call(arguments[0]), task, step.size >> step.block_bits);
        builder.when(step.width == 0, [&] {
          const Value result = step.at(step.word(kTablePlace));
          step.slots.add_to_log_z(log(Extended{step.get(result, 0, 1), step.get(result, 1, 1)}));
          step.slots.flush();
        });
      });
}

}  // namespace bmc::codegen
