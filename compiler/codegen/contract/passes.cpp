#include "compiler/codegen/contract/passes.hpp"

#include <fmt/core.h>

#include "compiler/codegen/contract/instructions.hpp"

namespace bmc::codegen {
namespace {

using lower::ActionWords;

// A result is scaled to a total of 2 to this power. That leaves most of the range for the entries below it,
// and the rest for the next pass to grow in.
constexpr std::int64_t kScaledExponent = 250;

Value result_of(const JobView& job, Value tile) {
  return job.entries_at(job.action()[&ActionWords::result] +
                        (tile * job.action()[&ActionWords::result_lines]));
}

void emit_tile(ir::Builder::Arguments arguments, const Semiring& semiring, unsigned vector_lanes,
               bool with_back) {
  const JobView job(arguments[0]);
  ir::Builder& builder = job.address().builder();
  const Fields<ActionWords> action = job.action();
  const Value scratch =
      job.scale_at(arguments[2] * job[&ContractionJob::threaded] * action[&ActionWords::scratch_lines]);
  const TileView tile{job, arguments[1], arguments[2], scratch, result_of(job, arguments[1])};
  const ir::Variable least = builder.variable(builder.constant(ir::kReal, 1));
  builder.repeat(action[&ActionWords::first_instruction], action[&ActionWords::instructions_end],
                 sizeof(lower::InstructionWords) / 4, [&](Value start) {
                   const Value own =
                       emit_instruction(tile, job.words(start), semiring, vector_lanes, with_back);
                   least.set(min(own, least.get()));
                 });
  builder.leave(least.get());
}

void emit_task(const JobView& job, Value task, const Semiring& semiring, ir::Function run_tile) {
  ir::Builder& builder = task.builder();
  const Fields<ActionWords> action = job.action();
  const Value count = action[&ActionWords::tiles_in_task];
  const ir::Variable least = builder.variable(builder.constant(ir::kReal, 1));
  const ir::Variable total = builder.variable(builder.constant(ir::reals(plan::kLineLanes), 0));
  builder.repeat(task * count, (task + 1) * count, 1, [&](Value tile) {
    const Value own = builder.call(run_tile, {job.address(), tile, task});
    if (!semiring.is_plain) return;
    least.set(min(own, least.get()));
    const Value result = result_of(job, tile);
    builder.repeat(select(action[&ActionWords::back] == 0, action[&ActionWords::result_lines], 0),
                   [&](Value line) {
                     total.set(total.get() + load(ir::reals(plan::kLineLanes), result + (line * kLineBytes)));
                   });
  });
  store(element(job[&ContractionJob::totals], task), sum_of_lanes(total.get()));
  store(element(job[&ContractionJob::leasts], task), least.get());
}

void emit_finish(const JobView& job) {
  ir::Builder& builder = job.address().builder();
  const ir::Variable total = builder.variable(builder.constant(ir::kReal, 0));
  builder.repeat(job.action()[&ActionWords::tasks], [&](Value task) {
    builder.leave_if(load(ir::kReal, element(job[&ContractionJob::leasts], task)) < kLeastPlainWeight, 1);
    total.set(total.get() + load(ir::kReal, element(job[&ContractionJob::totals], task)));
  });
  builder.leave_if(!is_finite(total.get()), 1);
  const Value shift = min((kScaledExponent + kExponentBias) - biased_exponent_of(total.get()), kExponentBias);
  store(job.scale_at(job.action()[&ActionWords::result]), real_from_bits((shift + kExponentBias) << 52));
  const ir::Variable taken_out = job.at(&ContractionJob::scale_exponent);
  taken_out.set(taken_out.get() - convert(shift, ir::Type::Kind::Real));
}

}  // namespace

PassFunctions define_passes(ir::Builder& builder, const Semiring& semiring, unsigned vector_lanes,
                            bool with_back) {
  const auto name = [&](std::string_view what) {
    return fmt::format("{}{}.{}", what, vector_lanes, semiring.name);
  };
  const ir::Function tile =
      builder.define({name("tile"), ir::kReal, {ir::kPointer, ir::kInt, ir::kInt}},
                     [&](const auto& arguments) { emit_tile(arguments, semiring, vector_lanes, with_back); });
  const ir::Function task = builder.define(
      {name("task"), ir::kVoid, {ir::kPointer, ir::kInt}},
      [&](const auto& arguments) { emit_task(JobView(arguments[0]), arguments[1], semiring, tile); });
  return {tile, task,
          builder.define({name("finish"), ir::kInt32, {ir::kPointer}}, [&](const auto& arguments) {
            if (semiring.is_plain) emit_finish(JobView(arguments[0]));
            builder.leave(0);
          })};
}

}  // namespace bmc::codegen
