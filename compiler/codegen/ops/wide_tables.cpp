#include "compiler/codegen/ops/wide_step.hpp"

namespace bmc::codegen {

using namespace lower;

std::size_t wide_scratch_numbers(std::uint32_t width) {
  return std::max(4 * kBlockEntries, ((std::size_t{1} << width) >> plan::kBlockBits) * kSumsOfBlock);
}

WideData::WideData(ir::Builder& builder, const Kernel& kernel) {
  if (!kernel.has_wide_tables()) return;
  std::vector<std::uint32_t> all;
  std::vector<std::uint32_t> firsts{0};
  for (const Program& program : kernel.programs) {
    for (const auto part : {&WideProgram::forward, &WideProgram::reverse, &WideProgram::sliced_clamps}) {
      if (program.wide) std::ranges::copy((*program.wide).*part, std::back_inserter(all));
      firsts.push_back(all.size());
    }
  }
  words = builder.data("step_table.wide.words", all);
  starts = builder.data("step_table.wide.starts", firsts);
}

WideSteps::WideSteps(ir::Builder& builder, const Kernel& kernel, const WideData& data, const Variant& variant)
    : builder_(builder), kernel_(kernel), data_(data) {
  const std::string prefix = std::string(variant.name) + ".wide";
  run_records_ =
      builder.define({prefix + ".records", ir::kVoid, {ir::kPointer, ir::kInt}}, [&](const auto& arguments) {
        const Value job = builder.stack_bytes(WideStep::kJobBytes);
        store(job, Call(arguments[0])[&bmc_call::workspace]);
        const ir::Variable next = builder.variable(table_entry(data.starts, arguments[1]));
        const auto run_step = [&](Value record, unsigned lanes) {
          const std::string name = prefix + std::to_string(lanes);
          builder.when(
              table_entry(record, kIsReverse) != 0,
              [&] { builder.call(define_wide_reverse(builder, kernel, name, lanes), {arguments[0], job}); },
              [&] { builder.call(define_wide_forward(builder, kernel, name, lanes), {arguments[0], job}); });
        };
        builder.repeat_while([&] { return next.get() < table_entry(data.starts, arguments[1] + 1); },
                             [&] {
                               const Value record = data.words + (next.get() * 4);
                               store(job + 8, record);
                               builder.when((1 << table_entry(record, kWidth)) < variant.lanes,
                                            [&] { run_step(record, 1); },
                                            [&] { run_step(record, variant.lanes); });
                               next.set(next.get() + (kOwnSlots + 1) + table_entry(record, kWidth) +
                                        (table_entry(record, kChildCount) * 2));
                             });
      });
}

void WideSteps::run(bool reverse, const Call& call, Value program) const {
  builder_.call(run_records_, {call.address(), (program * 3) + (reverse ? 1 : 0)});
}

Value WideSteps::sliced_units(Value program) const {
  return table_entry(data_.starts, (program * 3) + 3) - table_entry(data_.starts, (program * 3) + 2);
}

Value WideSteps::sharing_ranks(Value program) const {
  return select(program == 0, builder_.integer(kernel_.shares_slices() ? kernel_.ranks : 1), 1);
}

Value WideSteps::is_sliced(Value program) const {
  return (1 << sliced_units(program)) > sharing_ranks(program);
}

void WideSteps::for_slices(const Slots& slots, Value program, const ir::Builder::Block& body) const {
  const Value first = table_entry(data_.starts, (program * 3) + 2);
  const Value count = sliced_units(program);
  const Value ranks = sharing_ranks(program);
  builder_.repeat(select(ranks > 1, builder_.integer(kernel_.options.rank), 0), 1 << count, ranks,
                  [&](Value slice) {
                    const ir::Variable allowed = builder_.variable(builder_.constant(ir::kBool, 1));
                    builder_.repeat(count, [&](Value index) {
                      const Value value =
                          select(((slice >> index) & 1) != 0, slots.constant(1), kernel_.network.off_value());
                      slots.set(index + kernel_.terms.given_end, value);
                      const Value clamp = table_entry(data_.words, first + index);
                      builder_.when(clamp != kNone, [&] {
                        allowed.set(allowed.get() & (is_nan(slots.get(clamp)) | (slots.get(clamp) == value)));
                      });
                    });
                    builder_.when(allowed.get(), body);
                  });
}

}  // namespace bmc::codegen
