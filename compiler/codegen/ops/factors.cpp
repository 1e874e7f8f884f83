#include "compiler/codegen/ops/factors.hpp"

#include <cmath>

namespace bmc::codegen {
namespace {

using lower::InputWords;

// A ratio as an entry. As a plain one it is 0 or infinite where it is out of range, which the guard then
// sees. Beside true zeros it is always infinite.
Entry entry_of(const Ratio& ratio, const Semiring& semiring) {
  const Value exponent = ratio.exponent.value();
  if (!semiring.is_plain) return {ratio.mantissa, exponent};
  const Value power = power_of_two(min(exponent, kExponentBias + 1));
  if (!semiring.has_zeros) return {ratio.mantissa * select(exponent < -1000, 0, power)};
  return {
      ratio.mantissa *
      select((exponent < std::log2(semiring.least_plain())) & (exponent > kLeastLogWeight), HUGE_VAL, power)};
}

// The first half has the unit off. In the second, each arm doubles what is there.
void build_factor(const JobView& job, const Slots& slots, const Semiring& semiring,
                  const Fields<InputWords>& input) {
  ir::Builder& builder = slots.builder();
  const Planes planes(job, semiring);
  const Value words = job.words(input[&InputWords::factor]);
  const Value off = job.entries_at(input[&InputWords::values]);
  const Value on = element(off, 1 << table_entry(words, 0));
  const auto coupling = [&](Value word) { return entry_of(slots.ratio(table_entry(words, word)), semiring); };
  const Entry one = entry_of({slots.constant(1), slots.constant(0)}, semiring);
  store(job.scale_at(input[&InputWords::values]), slots.constant(1));
  builder.repeat(1 << table_entry(words, 0), [&](Value state) { planes.set(element(off, state), one); });
  planes.set(on, builder.changed_when(table_entry(words, 1) != kNone, one,
                                      [&](const Entry& /*one*/) { return coupling(1); }));
  builder.repeat(table_entry(words, 0), [&](Value arm) {
    const Entry weight = coupling(arm + 2);
    builder.repeat(1 << arm, [&](Value state) {
      planes.set(element(on, state + (1 << arm)),
                 semiring.multiply(planes.get(element(on, state), 1), weight));
    });
  });
}

// Weighs each state of the arms by the unit's value, and then sums the arms out one by one.
void fold_factor(const JobView& job, const Slots& slots, const Fields<InputWords>& input) {
  ir::Builder& builder = slots.builder();
  const Value words = job.words(input[&InputWords::factor]);
  const Value arms = table_entry(words, 0);
  const Value off = job.entries_at(input[&InputWords::probabilities]);
  const Value on = element(off, 1 << arms);
  const auto at = [](Value half, Value state) { return load(ir::kReal, element(half, state)); };
  const ir::Variable chance_of_off = builder.variable(slots.constant(0));
  const ir::Variable chance_of_on = builder.variable(slots.constant(0));
  builder.repeat(1 << arms, [&](Value state) {
    chance_of_off.set(chance_of_off.get() + at(off, state));
    chance_of_on.set(chance_of_on.get() + at(on, state));
    if (slots.bipolar()) add_to(element(on, state), -at(off, state));
  });
  builder.repeat(arms, [&](Value folded) {
    const Value arm = arms - 1 - folded;
    const ir::Variable moment = builder.variable(slots.constant(0));
    builder.repeat(1 << arm, [&](Value state) {
      const Value upper = at(on, state + (1 << arm));
      moment.set(moment.get() + (slots.bipolar() ? upper - at(on, state) : upper));
      add_to(element(on, state), upper);
    });
    slots.set(table_entry(words, arm + 2), moment.get());
  });
  builder.when(table_entry(words, 1) != kNone, [&] {
    // Rounding must not give a forbidden state a chance.
    slots.set(table_entry(words, 1), select(chance_of_on.get() == 0, slots.bipolar() ? -1 : 0,
                                            select(chance_of_off.get() == 0, 1, at(on, 0))));
  });
}

// Visits each entry of an input that is a potential, with its slots of the value and of the probability.
void for_potential_entries(const JobView& job, const Fields<InputWords>& input,
                           const std::function<void(Value entry, Value slot, Value probability)>& visit) {
  const Value words = job.words(input[&InputWords::potential]);
  const Value entries = table_entry(words, 0);
  const Value first = table_entry(words, 1);
  const Value list = job.words(table_entry(words, 2));
  words.builder().repeat(entries, [&](Value entry) {
    const Value slot = first + table_entry(list, entry);
    visit(entry, slot, slot + entries);
  });
}

void copy_potential(const JobView& job, const Slots& slots, const Semiring& semiring,
                    const Fields<InputWords>& input) {
  const Planes planes(job, semiring);
  const Value first = job.entries_at(input[&InputWords::values]);
  store(job.scale_at(input[&InputWords::values]), slots.constant(1));
  for_potential_entries(job, input, [&](Value entry, Value slot, Value /*probability*/) {
    planes.set(element(first, entry), entry_of(slots.ratio(slot), semiring));
  });
}

void for_inputs(const JobView& job, const std::function<void(const Fields<InputWords>&)>& visit) {
  job.address().builder().repeat(job.action()[&lower::ActionWords::inputs],
                                 [&](Value index) { visit(job.input(index)); });
}

}  // namespace

void prepare_inputs(const JobView& job, const Slots& slots, const Semiring& semiring) {
  ir::Builder& builder = slots.builder();
  for_inputs(job, [&](const Fields<InputWords>& input) {
    builder.when((input[&InputWords::factor] != kNone) & (input[&InputWords::values] != kNone),
                 [&] { build_factor(job, slots, semiring, input); });
    builder.when((input[&InputWords::potential] != kNone) & (input[&InputWords::values] != kNone),
                 [&] { copy_potential(job, slots, semiring, input); });
    builder.when((input[&InputWords::probabilities] != kNone) & (input[&InputWords::overwritten] == 0), [&] {
      builder.zero_bytes(job.entries_at(input[&InputWords::probabilities]),
                         input[&InputWords::copies] * input[&InputWords::lines] * kLineBytes);
    });
  });
}

void collect_inputs(const JobView& job, const Slots& slots) {
  ir::Builder& builder = slots.builder();
  for_inputs(job, [&](const Fields<InputWords>& input) {
    const Value entries = job.entries_at(input[&InputWords::probabilities]);
    const Value bytes = input[&InputWords::lines] * kLineBytes;
    builder.repeat(bytes, bytes * input[&InputWords::copies], bytes, [&](Value copy) {
      builder.repeat(0, bytes, kLineBytes, [&](Value line) {
        add_to(entries + line, load(ir::reals(plan::kLineLanes), entries + copy + line));
      });
    });
    builder.when(input[&InputWords::factor] != kNone, [&] { fold_factor(job, slots, input); });
    builder.when(input[&InputWords::potential] != kNone, [&] {
      for_potential_entries(job, input, [&](Value entry, Value /*slot*/, Value probability) {
        add_to(slots.address(probability), load(ir::kReal, element(entries, entry)));
      });
    });
  });
}

}  // namespace bmc::codegen
