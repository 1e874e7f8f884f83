// The reverse of a wide step works on plain probabilities: its neighbours' distribution and its tape.
#include "compiler/codegen/ops/wide_step.hpp"

namespace bmc::codegen {
namespace {

using namespace lower;

// The joint probabilities of a vector of neighbour states with the unit off, and with it on.
class Joint {
 public:
  explicit Joint(const WideStep& step)
      : step_(step), distribution_(step.at(step.word(kTablePlace))), tape_(step.at(step.word(kTapePlace))) {}

  [[nodiscard]] std::array<Value, 2> at(Value entry) const {
    const Value both = step_.get(distribution_, entry, step_.lanes);
    const Value on = both * step_.get(tape_, entry, step_.lanes);
    return {both - on, on};
  }

 private:
  const WideStep& step_;
  Value distribution_;
  Value tape_;
};

// The lanes in which `bit` is off, and those in which it is on.
std::array<Value, 2> split_lanes(Value vector, unsigned bit) {
  std::array<std::vector<int>, 2> picks;
  for (unsigned lane = 0; lane < vector.type().lanes; ++lane)
    picks.at((lane & bit) != 0 ? 1 : 0).push_back(static_cast<int>(lane));
  return {pick_lanes(vector, vector, picks[0]), pick_lanes(vector, vector, picks[1])};
}

Value sums_of_block(const WideStep& step, Value block) {
  return element(step.scratch(), block * kSumsOfBlock);
}

// Sums the unit's value over the block, and over each half of it in which one bit is on, by folding it in
// two.
void sum_moments(const WideStep& step, Value block) {
  ir::Builder& builder = step.builder();
  const Joint joint(step);
  const Value shares = builder.stack_bytes(kBlockEntries * sizeof(double));
  const Value sums = sums_of_block(step, block);
  builder.repeat(0, step.block_size, step.lanes, [&](Value entry) {
    const auto [off, on] = joint.at((block << step.block_bits) + entry);
    store(element(shares, entry), step.off_value == 0 ? on : on - off);
  });
  const unsigned lane_bits = std::countr_zero(step.lanes);
  builder.repeat(step.block_bits - lane_bits, [&](Value fold) {
    const Value bit = step.block_bits - 1 - fold;
    const ir::Variable with_on = builder.variable(builder.constant(ir::reals(step.lanes), 0));
    builder.repeat(0, 1 << bit, step.lanes, [&](Value entry) {
      const Value upper = step.get(shares, entry + (1 << bit), step.lanes);
      with_on.set(with_on.get() + upper);
      add_to(element(shares, entry), upper);
    });
    store(element(sums, bit), sum_of_lanes(with_on.get()));
  });
  const Value last = step.get(shares, 0, step.lanes);
  for (unsigned bit = 0; bit < lane_bits; ++bit)
    store(element(sums, bit), sum_of_lanes(split_lanes(last, 1U << bit)[1]));
  store(element(sums, kSumsOfBlock - 1), sum_of_lanes(last));
}

// Adds the blocks' sums in a fixed order, so threads do not change the result.
void collect_moments(const WideStep& step) {
  ir::Builder& builder = step.builder();
  const auto total = [&](Value which, Value needed_bits) {
    const ir::Variable sum = builder.variable(step.slots.constant(0));
    for_subsets(((step.size >> step.block_bits) - 1) ^ needed_bits, [&](Value block) {
      sum.set(sum.get() + step.get(sums_of_block(step, block | needed_bits), which, 1));
    });
    return sum.get();
  };
  const Value mean = total(kSumsOfBlock - 1, builder.integer(0));
  step.slots.set(step.word(kOwnSlots), mean);
  builder.repeat(step.width, [&](Value bit) {
    const Value within = bit < step.block_bits;
    const Value with_on = total(select(within, bit, kSumsOfBlock - 1), (1 << bit) >> step.block_bits);
    step.slots.set(step.slot_of_bit(bit), with_on + ((mean - with_on) * step.off_value));
  });
}

// One task fills in one block of a child's distribution, from every block of this step that agrees with it.
void spread_to_child(const WideStep& step, Value task) {
  const Joint joint(step);
  const Value words = load(ir::kPointer, step.job + 16);
  const Value bits = table_entry(words, 1);
  const Value of_blocks = step.size - step.block_size;
  const Value count = count_subsets(bits & (step.block_size - 1));
  const Value off_half = element(step.at(table_entry(words, 0)), task * count);
  const std::array halves{off_half, element(off_half, count_subsets(bits))};
  for (const Value& half : halves) step.builder().zero_bytes(half, count * sizeof(double));
  const Value shared = unpack_bits(task, bits & of_blocks);
  for_subsets(of_blocks & (bits ^ -1), [&](Value rest) {
    step.for_vectors(bits, [&](unsigned in_lanes, Value entry, Value child_entry) {
      std::array<Value, 2> chances = joint.at((shared | rest) + entry);
      for (std::size_t on = 0; on < 2; ++on) {
        for (unsigned bit = step.lanes / 2; bit > 0; bit /= 2) {
          if ((in_lanes & bit) != 0) continue;
          const auto [lower, upper] = split_lanes(chances.at(on), bit);
          chances.at(on) = lower + upper;
        }
        add_to(element(halves.at(on), child_entry), chances.at(on));
      }
    });
  });
}

}  // namespace

ir::Function define_wide_reverse(ir::Builder& builder, const Kernel& kernel, const std::string& prefix,
                                 unsigned lanes) {
  const auto define_task = [&](const char* name, void (*emit)(const WideStep&, Value)) {
    return builder.define({prefix + name, ir::kVoid, {ir::kPointer, ir::kInt}}, [&](const auto& arguments) {
      emit(WideStep(kernel, arguments[0], lanes), arguments[1]);
    });
  };
  return builder.define(
      {prefix + ".reverse", ir::kVoid, {ir::kPointer, ir::kPointer}}, [&](const auto& arguments) {
        const Call call(arguments[0]);
        const WideStep step(kernel, arguments[1], lanes);
        builder.when(step.width == 0,
                     [&] { store(step.at(step.word(kTablePlace)), step.slots.constant(1)); });
        step.run_tasks(call, define_task(".sum_moments", sum_moments), step.size >> step.block_bits);
        collect_moments(step);
        builder.repeat(step.word(kChildCount), [&](Value child) {
          const Value words = step.child_words(child);
          store(step.job + 16, words);
          step.run_tasks(call, define_task(".spread", spread_to_child),
                         count_subsets(table_entry(words, 1) >> step.block_bits));
        });
      });
}

}  // namespace bmc::codegen
