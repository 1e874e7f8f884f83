#include "compiler/codegen/ops/programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ops/fetch_ahead.hpp"

namespace bmc::codegen {
namespace {

using namespace lower;

// In the order of Opcode.
constexpr auto kNames = std::to_array<std::string_view>(
    {"term_sum", "field",       "weight",    "blank",        "entry",     "dot",     "clamp",
     "energy",   "indicator",   "product",   "violation",    "lookup",    "start",   "pairwise",
     "star",     "table_field", "table_arm", "table_absorb", "table_sum", "exclude", "clear",
     "contract", "total",       "move",      "moment"});

constexpr std::size_t kRunWords = 4;

bool is_seed(Shape shape) {
  return shape.opcode <= Opcode::Entry;
}

bool is_step(Shape shape) {
  return shape.opcode > Opcode::Start;
}

bool is_rule(Shape shape) {
  return shape.opcode == Opcode::Pairwise || shape.opcode == Opcode::Star;
}

bool applies_in_reverse(Shape shape) {
  return is_step(shape) && shape.opcode != Opcode::Exclude && shape.opcode != Opcode::Clear;
}

bool applies_forward(Shape shape, const Slots& slots) {
  if (shape.opcode >= Opcode::Move) return false;
  if (slots.mode().shared_seeds) return is_seed(shape) || shape.opcode == Opcode::Start;
  return !is_seed(shape) || !slots.shares_seeds();
}

std::string suffix(Mode mode) {
  return fmt::format("{}{}{}", mode.domain == Domain::Extended ? ".extended" : "",
                     mode.per_row ? ".per_row" : "", mode.shared_seeds ? ".shared" : "");
}

}  // namespace

StepTables::StepTables(ir::Builder& builder, const Kernel& kernel) {
  std::vector<std::uint32_t> all_operands;
  all_operands.reserve(
      std::transform_reduce(kernel.programs.begin(), kernel.programs.end(), std::size_t{0}, std::plus{},
                            [](const Program& program) { return program.operations.operands.size(); }));
  std::vector<std::uint32_t> all_runs;
  std::vector<std::uint32_t> all_lists;
  std::vector<std::uint32_t> starts{0};
  for (const Program& program : kernel.programs) {
    const std::size_t first_operand = all_operands.size();
    all_operands.insert(all_operands.end(), program.operations.operands.begin(),
                        program.operations.operands.end());
    for (const Run& run : program.operations.runs) {
      const Shape kind =
          is_step(run.shape) && run.shape.opcode != Opcode::Moment ? run.shape : Shape{run.shape.opcode};
      const std::uint32_t index = std::ranges::find(kinds, kind) - kinds.begin();
      if (index == kinds.size()) kinds.push_back(kind);
      const std::uint32_t first = first_operand + run.first_operand;
      const std::uint32_t each = run.shape.operand_count();
      all_runs.insert(all_runs.end(), {index, first, first + (run.count * each), each});
      for (std::size_t at = 0;
           (kind.opcode == Opcode::Contract || kind.opcode == Opcode::Lookup) && at < run.count; ++at)
        all_operands[first + (at * each) + kListOperand] += all_lists.size();
    }
    all_lists.insert(all_lists.end(), program.lists.begin(), program.lists.end());
    starts.push_back(all_runs.size());
  }
  operands = builder.data("step_table.operands", all_operands);
  if (!all_lists.empty()) lists = builder.data("step_table.lists", all_lists);
  runs = builder.data("step_table.runs", all_runs);
  first_runs = builder.data("step_table.first_runs", starts);
}

Programs::Programs(ir::Builder& builder, const Kernel& kernel, const StepTables& tables, Layout layout,
                   unsigned vector_lanes, std::string prefix)
    : builder_(builder),
      kernel_(kernel),
      tables_(tables),
      layout_(layout),
      vector_lanes_(vector_lanes),
      prefix_(std::move(prefix)) {}

Slots Programs::slots_in(Value workspace, Mode mode) const {
  return {workspace, layout_, kernel_.network.coding, mode};
}

void Programs::forget_seeds(Value workspace) const {
  builder_.zero_bytes(workspace + layout_.seed_totals, layout_.drives - layout_.seed_totals);
}

void Programs::restart_from_seeds(const Slots& slots, Value program) {
  const Slots seeds = slots.shared_seeds();
  const Value totals = element(slots.workspace() + layout_.seed_totals,
                               ((program * 2) + (slots.extended() ? 1 : 0)) * kFirstVisibleSlot);
  // The mantissa is 0 until the seeds are made.
  builder_.when(load(ir::kReal, element(totals, kMantissaSlot)) == 0, [&] {
    seeds.restart();
    seeds.set_constants();
    run(Direction::Forward, seeds.mode(), slots.workspace(), program);
    store(totals, load(ir::reals(kFirstVisibleSlot), seeds.address(0)));
  });
  builder_.repeat(kGuardSlot, kFirstVisibleSlot, 1,
                  [&](Value slot) { slots.set(slot, load(ir::kReal, element(totals, slot))); });
}

void Programs::run_forward(Mode mode, Value workspace, Value program) {
  const Slots slots = slots_in(workspace, mode);
  if (slots.shares_seeds()) {
    restart_from_seeds(slots, program);
  } else {
    slots.restart();
  }
  run(Direction::Forward, mode, workspace, program);
}

void Programs::run_reverse(Value workspace, Value program, std::optional<Value> is_extended) {
  const auto run_in = [&](Domain domain) { run(Direction::Reverse, {domain}, workspace, program); };
  if (!is_extended || std::ranges::count(tables_.kinds, Opcode::Contract, &Shape::opcode) == 0)
    return run_in(Domain::Plain);
  builder_.when(*is_extended, [&] { run_in(Domain::Extended); }, [&] { run_in(Domain::Plain); });
}

void Programs::run(Direction direction, Mode mode, Value workspace, Value program) {
  const std::string name =
      fmt::format("{}.{}{}", prefix_, direction == Direction::Forward ? "forward" : "reverse", suffix(mode));
  const auto body = [&](ir::Builder::Arguments arguments) {
    emit_runs(direction, slots_in(arguments[0], mode), arguments[1]);
  };
  builder_.call(builder_.define_once({name, ir::kVoid, {ir::kPointer, ir::kInt}}, body),
                {workspace, program});
}

// A rule's numbers fill the registers, so it takes one vector at a time. Plain rules take a block's vectors
// in turn within each operation, which hides their latency. Extended ones are long enough without that.
unsigned Programs::lanes_in_call(Shape shape, const Slots& slots) const {
  return is_rule(shape) && slots.extended() ? std::min(vector_lanes_, slots.lanes()) : slots.lanes();
}

void Programs::emit_runs(Direction direction, const Slots& slots, Value program) {
  const bool forward = direction == Direction::Forward;
  const Value first = table_entry(tables_.first_runs, program);
  const Value end = table_entry(tables_.first_runs, program + 1);
  builder_.repeat(first, end, kRunWords, [&](Value counted) {
    const Value run = tables_.runs + ((forward ? counted : first + end - kRunWords - counted) * 4);
    const auto bytes = [&](int word) { return table_entry(run, word) * 4; };
    builder_.choose(table_entry(run, 0), tables_.kinds.size(), [&](std::size_t index) {
      const Shape kind = tables_.kinds[index];
      if (!(forward ? applies_forward(kind, slots) : applies_in_reverse(kind))) return;
      // The tape of any other step is the same in both domains.
      const Slots own = forward || kind.opcode == Opcode::Contract ? slots : slots_in(slots.workspace(), {});
      builder_.repeat(0, slots.lanes(), lanes_in_call(kind, own), [&](Value lane) {
        builder_.call(loop_over_run(direction, kind, own.mode()),
                      {element(slots.workspace(), lane), tables_.operands + bytes(1),
                       tables_.operands + bytes(2), bytes(3)});
      });
      if (kind.opcode == Opcode::Start && !slots.extended()) builder_.leave_if(slots.guard_failed());
    });
  });
}

void Programs::emit_operation(Direction direction, std::span<Slots> parts, Shape shape,
                              const Operands& operands) {
  const bool forward = direction == Direction::Forward;
  Slots& slots = parts[0];
  if (shape.opcode >= Opcode::Exclude) {
    (forward ? emit_contraction_operation : emit_contraction_operation_back)(slots, shape, operands,
                                                                             tables_.lists);
  } else if (shape.opcode >= Opcode::TableField) {
    (forward ? emit_table_operation : emit_table_operation_back)(slots, shape, operands);
  } else if (is_step(shape)) {
    std::vector<Value> places(shape.operand_count());
    for (std::size_t index = 0; index < places.size(); ++index) places[index] = operands[index];
    for (Slots& part : parts) (forward ? emit_rule : emit_rule_back)(part, shape, places);
  } else if (shape.opcode == Opcode::Start) {
    emit_start(slots, operands, define_exponentials(kernel_, layout_, slots, vector_lanes_));
  } else if (shape.opcode == Opcode::Lookup) {
    emit_lookup(slots, operands, tables_.lists);
  } else {
    emit_term_operation(slots, shape, operands);
  }
}

// void loop(workspace, first operand, end of operands, bytes of one operation). Modes share it where they
// can.
ir::Function Programs::loop_over_run(Direction direction, Shape shape, Mode mode) {
  const bool forward = direction == Direction::Forward;
  if (is_step(shape)) mode.per_row = false;
  if (!forward) shape.masked = false;

  const bool touches_seeds = mode.shared_seeds || (shape.opcode == Opcode::Clamp && !mode.per_row);
  if (shape.opcode < Opcode::Start && !touches_seeds) mode.domain = Domain::Plain;
  const std::string name =
      fmt::format("{}.{}{}{}{}{}", prefix_, kNames.at(static_cast<std::size_t>(shape.opcode)),
                  shape.opcode == Opcode::Pairwise || shape.size > 0 ? std::to_string(shape.size) : "",
                  shape.masked ? ".masked" : "", forward ? "" : ".back", suffix(mode));
  const auto body = [&](ir::Builder::Arguments arguments) {
    const Slots whole = slots_in(arguments[0], mode);
    const unsigned lanes = is_rule(shape) ? std::min(vector_lanes_, whole.lanes()) : whole.lanes();
    std::vector<Slots> parts;
    for (unsigned lane = 0; lane < lanes_in_call(shape, whole); lane += lanes)
      parts.push_back(whole.part(lane, lanes));
    const FetchAhead ahead(kernel_, arguments[0], layout_, is_step(shape) && !whole.extended());
    const ir::Variable next = builder_.variable(arguments[forward ? 1 : 2]);
    builder_.repeat_while([&] { return next.get() != arguments[forward ? 2 : 1]; },
                          [&] {
                            const Value from = next.get();
                            const Value to = from + (forward ? arguments[3] : -arguments[3]);
                            ahead.fetch();
                            emit_operation(direction, parts, shape,
                                           forward ? Operands{from, to} : Operands{to, from});
                            next.set(to);
                          });
    ahead.finish();
    for (const Slots& part : parts) part.flush();
  };
  return builder_.define_once({name, ir::kVoid, {ir::kPointer, ir::kPointer, ir::kPointer, ir::kInt}}, body);
}

}  // namespace bmc::codegen
