#include "compiler/codegen/ops/factors.hpp"

namespace bmc::codegen {
namespace {

using lower::InputWords;

// A ratio as an entry. As a plain one it is 0 or infinite where it is out of range, which the guard then
// sees.
Entry entry_of(const Ratio& ratio, const Semiring& semiring) {
  const Value exponent = ratio.exponent.value();
  if (!semiring.is_plain) return {ratio.mantissa, exponent};
  return {ratio.mantissa * select(exponent < -1000, 0, power_of_two(min(exponent, kExponentBias + 1)))};
}

// The unit is in bit 0, and each arm doubles the table.
void build_factor(const JobView& job, const Slots& slots, const Semiring& semiring,
                  const Fields<InputWords>& input) {
  ir::Builder& builder = slots.builder();
  const Planes planes(job, semiring);
  const Value words = job.words(input[&InputWords::factor]);
  const Value entries = job.entries_at(input[&InputWords::values]);
  const Entry one = entry_of({slots.constant(1), slots.constant(0)}, semiring);
  store(job.scale_at(input[&InputWords::values]), slots.constant(1));
  planes.set(entries, one);
  planes.set(element(entries, 1),
             builder.changed_when(table_entry(words, 1) != kNone, one, [&](const Entry& /*one*/) {
               return entry_of(slots.ratio(table_entry(words, 1)), semiring);
             }));
  builder.repeat(table_entry(words, 0), [&](Value arm) {
    const Entry weight = entry_of(slots.ratio(table_entry(words, arm + 2)), semiring);
    Entry pair;
    for (std::size_t part = 0; part < one.size(); ++part)
      pair.push_back(from_lanes(std::array{one[part], weight[part]}));
    builder.repeat(0, 2 << arm, 2, [&](Value off) {
      planes.set(element(entries, off + (2 << arm)),
                 semiring.settled(semiring.multiply(planes.get(element(entries, off), 2), pair)));
    });
  });
}

void fold_factor(const JobView& job, const Slots& slots, const Fields<InputWords>& input) {
  ir::Builder& builder = slots.builder();
  const Value words = job.words(input[&InputWords::factor]);
  const Value entries = job.entries_at(input[&InputWords::probabilities]);
  const auto pair_at = [&](Value off) { return load(ir::reals(2), element(entries, off)); };
  const auto mean_in = [&](Value pair) {
    return slots.bipolar() ? lane(pair, 1) - lane(pair, 0) : lane(pair, 1);
  };
  builder.repeat(table_entry(words, 0), [&](Value folded) {
    const Value arm = table_entry(words, 0) - 1 - folded;
    const ir::Variable weighted = builder.variable(builder.constant(ir::reals(2), 0));
    builder.repeat(0, 2 << arm, 2, [&](Value off) {
      const Value upper = pair_at(off + (2 << arm));
      weighted.set(weighted.get() + (slots.bipolar() ? upper - pair_at(off) : upper));
      add_to(element(entries, off), upper);
    });
    slots.set(table_entry(words, arm + 2), mean_in(weighted.get()));
  });
  builder.when(table_entry(words, 1) != kNone,
               [&] { slots.set(table_entry(words, 1), mean_in(pair_at(0))); });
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
  });
}

}  // namespace bmc::codegen
