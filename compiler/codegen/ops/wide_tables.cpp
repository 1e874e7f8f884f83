#include "compiler/codegen/ops/wide_tables.hpp"

#include <fmt/core.h>

#include <bit>

#include "compiler/codegen/abi/float_environment.hpp"
#include "compiler/codegen/contract/passes.hpp"
#include "compiler/codegen/ops/factors.hpp"

namespace bmc::codegen {
namespace {

using lower::ActionWords;

// Where a program's parts start in WideData. Each list ends where the next starts.
struct WideWords {
  std::uint32_t words = 0;
  std::uint32_t plane_lines = 0;
  std::uint32_t total = 0;
  std::uint32_t there = 0;
  std::uint32_t sliced_units = 0;
  std::uint32_t end = 0;
  std::uint32_t slices_low = 0;
  std::uint32_t slices_high = 0;
};

Fields<WideWords> words_of(const WideData& data, Value program) {
  return Fields<WideWords>(data.programs + (program * sizeof(WideWords)));
}

Value slices_of(const WideData& data, Value program) {
  const Fields<WideWords> own = words_of(data, program);
  return own[&WideWords::slices_low] + (own[&WideWords::slices_high] << 32);
}

// On the caller's threads, if there are any and the action has more than one task.
void run_tasks(const Call& call, const JobView& job, ir::Function task) {
  ir::Builder& builder = job.address().builder();
  const Value count = job.action()[&ActionWords::tasks];
  const Value threaded = call.has(&bmc_call::parallel_for) & (count > 1);
  job.at(&ContractionJob::threaded).set(convert(threaded, ir::Type::Kind::Int));
  const auto on_threads = [&] {
    const ir::Function on_any_thread = builder.define(
        {"task.on_any_thread", ir::kVoid, {ir::kPointer, ir::kInt}}, [&](const auto& arguments) {
          in_default_environment(builder, [&](Value /*found*/) { builder.call(task, arguments); });
        });
    // That function is the caller's own code, and any threads that it starts inherit its environment.
    in_environment(builder, call.callers_environment().get(), [&] {
      builder.call_address(
          ir::kVoid, call[&bmc_call::parallel_for],
          {call[&bmc_call::parallel_context], count, builder.address_of(on_any_thread), job.address()});
    });
  };
  builder.when(threaded, on_threads, [&] {
    builder.repeat(count, [&](Value index) { builder.call(task, {job.address(), index}); });
  });
}

JobView start_job(const Slots& slots, const Layout& layout, const WideData& data, Value program) {
  ir::Builder& builder = slots.builder();
  const JobView job(builder.stack_bytes(sizeof(ContractionJob)));
  job.at(&ContractionJob::words).set(data.words + (words_of(data, program)[&WideWords::words] * 4));
  job.at(&ContractionJob::arena).set(slots.workspace() + layout.arena);
  job.at(&ContractionJob::plane_bytes).set(words_of(data, program)[&WideWords::plane_lines] * kLineBytes);
  job.at(&ContractionJob::clamps).set(slots.address(0));
  job.at(&ContractionJob::scale_exponent).set(0);
  job.at(&ContractionJob::reports).set(builder.stack_bytes(plan::kMostTasks * sizeof(TaskReport)));
  return job;
}

// bool contract(const bmc_call*, program, and_back) returns whether plain weights left their range. The slots
// are then as they were.
ir::Function define_contract(ir::Builder& builder, const Kernel& kernel, const WideData& data,
                             const Semiring& semiring, unsigned vector_lanes) {
  const PassFunctions passes = define_passes(builder, semiring, vector_lanes, true);
  const Layout layout = kernel.layout(1);
  const auto body = [&](ir::Builder::Arguments arguments) {
    const Call call(arguments[0]);
    Slots slots(call[&bmc_call::workspace], layout, kernel.network.coding, {Domain::Extended});
    const JobView job = start_job(slots, layout, data, arguments[1]);
    const Fields<WideWords> program = words_of(data, arguments[1]);
    const Value first = select(arguments[2], program[&WideWords::there], program[&WideWords::total]);
    const Value end = select(arguments[2], program[&WideWords::sliced_units], program[&WideWords::there]);
    builder.repeat(first, end, 1, [&](Value index) {
      job.at(&ContractionJob::action).set(job.words(table_entry(data.lists, index)));
      const Value back = job.action()[&ActionWords::back] != 0;
      const Value is_last = job.action()[&ActionWords::is_last] != 0;
      const Value result = job.action()[&ActionWords::result];
      builder.when(back & is_last, [&] {
        builder.zero_bytes(job.entries_at(result), kLineBytes);
        store(job.entries_at(result), slots.constant(1));
      });
      prepare_inputs(job, slots, semiring);
      run_tasks(call, job, passes.task);
      builder.when(
          back, [&] { collect_inputs(job, slots); },
          [&] {
            const Value exponent = job[&ContractionJob::scale_exponent];
            builder.leave_if(builder.call(passes.finish, {job.address()}) != 0, true);
            builder.when(is_last, [&] {
              const Entry sum = Planes(job, semiring).get(job.entries_at(result), 1);
              slots.add_to_log_z(log(normalised({sum[0], semiring.is_plain ? exponent : sum[1]})));
            });
          });
    });
    slots.flush();
    builder.leave(false);
  };
  return builder.define({fmt::format("contractions{}.{}", vector_lanes, semiring.name),
                         ir::kBool,
                         {ir::kPointer, ir::kInt, ir::kBool}},
                        body);
}

}  // namespace

WideData::WideData(ir::Builder& builder, const Kernel& kernel) {
  if (!kernel.has_wide_tables()) return;
  std::vector<std::uint32_t> all_words;
  std::vector<std::uint32_t> all_lists;
  std::vector<std::uint32_t> all_programs;
  const auto append = [](std::vector<std::uint32_t>& all, const auto& more) {
    all.insert(all.end(), more.begin(), more.end());
    return static_cast<std::uint32_t>(all.size() - more.size());
  };
  for (const lower::Program& program : kernel.programs) {
    WideWords own;
    if (program.wide) {
      const lower::ContractionProgram& contractions = program.wide->contractions;
      own = {.words = append(all_words, contractions.words),
             .plane_lines = static_cast<std::uint32_t>(program.wide->plane_bytes / kLineBytes),
             .total = append(all_lists, contractions.total),
             .there = append(all_lists, contractions.there_and_back),
             .sliced_units = append(all_lists, program.wide->sliced_units),
             .end = static_cast<std::uint32_t>(all_lists.size()),
             .slices_low = static_cast<std::uint32_t>(program.wide->slices),
             .slices_high = static_cast<std::uint32_t>(program.wide->slices >> 32U)};
    }
    append(all_programs, std::bit_cast<std::array<std::uint32_t, sizeof own / 4>>(own));
  }
  words = builder.data("step_table.wide.words", all_words);
  lists = builder.data("step_table.wide.lists", all_lists);
  programs = builder.data("step_table.wide.programs", all_programs);
}

WideSteps::WideSteps(ir::Builder& builder, const Kernel& kernel, const WideData& data, const Variant& variant)
    : builder_(builder),
      kernel_(kernel),
      data_(data),
      plain_(define_contract(builder, kernel, data, *sum_product(false, 0, !kernel.network.forbidden.empty()),
                             variant.lanes)),
      extended_(define_contract(builder, kernel, data,
                                *sum_product(true, 0, !kernel.network.forbidden.empty()), variant.lanes)) {}

void WideSteps::run(const Call& call, Value program, Value and_back) const {
  builder_.when(builder_.call(plain_, {call.address(), program, and_back}),
                [&] { builder_.call(extended_, {call.address(), program, and_back}); });
}

Value WideSteps::sharing_ranks(Value program) const {
  return select(program == 0, builder_.integer(kernel_.shares_slices() ? kernel_.ranks : 1), 1);
}

Value WideSteps::is_sliced(Value program) const {
  return slices_of(data_, program) > sharing_ranks(program);
}

void WideSteps::for_slices(const Slots& slots, Value program, const ir::Builder::Block& body) const {
  const Value first = words_of(data_, program)[&WideWords::sliced_units];
  const Value count = (words_of(data_, program)[&WideWords::end] - first) >> 1;
  const Value ranks = sharing_ranks(program);
  const Value own_first = select(ranks > 1, builder_.integer(kernel_.options.rank), 0);
  builder_.repeat(own_first, slices_of(data_, program), ranks, [&](Value slice) {
    const ir::Variable allowed = builder_.variable(builder_.constant(ir::kBool, 1));
    const ir::Variable rest = builder_.variable(slice);
    builder_.repeat(count, [&](Value index) {
      const Value clamp = table_entry(data_.lists, first + (index * 2));
      const Value states = table_entry(data_.lists, first + (index * 2) + 1);
      const Value state = rest.get() - (rest.get() / states * states);
      rest.set(rest.get() / states);
      const Value value = select((state == 0) & (states == 2), kernel_.network.off_value(),
                                 convert(state, ir::Type::Kind::Real));
      slots.set(index + kernel_.terms.given_end, value);
      builder_.when(clamp != kNone, [&] {
        allowed.set(allowed.get() & (is_nan(slots.get(clamp)) | (slots.get(clamp) == value)));
      });
    });
    builder_.when(allowed.get(), body);
  });
}

}  // namespace bmc::codegen
