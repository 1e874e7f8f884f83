#include "compiler/codegen/contract/passes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "compiler/codegen/contract/instructions.hpp"

namespace bmc::codegen {
namespace {

using lower::ActionWords;

constexpr double kLargestTotal = 0x1p1000;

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

void emit_task(const JobView& job, Value task, const Semiring& semiring, ir::Function run_tile,
               unsigned vector_lanes) {
  ir::Builder& builder = task.builder();
  const Fields<ActionWords> action = job.action();
  const Value count = action[&ActionWords::tiles_in_task];
  const ir::Variable least = builder.variable(builder.constant(ir::kReal, 1));
  const ir::Variable least_result = builder.variable(builder.constant(ir::reals(2 * vector_lanes), HUGE_VAL));
  const ir::Variable total = builder.variable(builder.constant(ir::reals(2 * vector_lanes), 0));
  builder.repeat(task * count, (task + 1) * count, 1, [&](Value tile) {
    const Value own = builder.call(run_tile, {job.address(), tile, task});
    if (!semiring.is_plain) return;
    least.set(min(own, least.get()));
    const Value result = result_of(job, tile);
    const Value lines = select(action[&ActionWords::back] == 0, action[&ActionWords::result_lines], 0);
    builder.repeat(0, lines * plan::kLineLanes, 2 * vector_lanes, [&](Value entry) {
      const Value weights = load(ir::reals(2 * vector_lanes), element(result, entry));
      total.set(total.get() + weights);
      least_result.set(min(semiring.to_guard(weights), least_result.get()));
    });
  });
  job.report(task).at(&TaskReport::least).set(least.get());
  job.report(task).at(&TaskReport::least_result).set(-largest_of_lanes(-least_result.get()));
  job.report(task).at(&TaskReport::total_result).set(sum_of_lanes(total.get()));
}

// The scale is the power of 2 that puts the result in the middle of the range.
void emit_finish(const JobView& job, const Semiring& semiring) {
  ir::Builder& builder = job.address().builder();
  const ir::Variable total = builder.variable(builder.constant(ir::kReal, 0));
  const ir::Variable least = builder.variable(builder.constant(ir::kReal, HUGE_VAL));
  builder.repeat(job.action()[&ActionWords::tasks], [&](Value task) {
    builder.leave_if(job.report(task)[&TaskReport::least] < semiring.least_plain(), 1);
    total.set(total.get() + job.report(task)[&TaskReport::total_result]);
    least.set(min(least.get(), job.report(task)[&TaskReport::least_result]));
  });
  builder.leave_if(!((total.get() < kLargestTotal) & (total.get() > 0)), 1);
  const Value shift =
      kExponentBias - ((biased_exponent_of(total.get()) + biased_exponent_of(least.get())) >> 1);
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
  const ir::Function task =
      builder.define({name("task"), ir::kVoid, {ir::kPointer, ir::kInt}}, [&](const auto& arguments) {
        emit_task(JobView(arguments[0]), arguments[1], semiring, tile, vector_lanes);
      });
  return {tile, task,
          builder.define({name("finish"), ir::kInt32, {ir::kPointer}}, [&](const auto& arguments) {
            if (semiring.is_plain) emit_finish(JobView(arguments[0]), semiring);
            builder.leave(0);
          })};
}

}  // namespace bmc::codegen
