#include "compiler/codegen/ops/sweeps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/ops/fetch_ahead.hpp"
#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {
namespace {

using lower::Opcode;
using lower::Shape;

struct OpcodeTraits {
  std::string_view name;
  void (*emit)(Frame&, Shape, Operands);
  bool reads_terms = false;
  bool loops = false;
};

// In the order of Opcode.
constexpr auto kTraits = std::to_array<OpcodeTraits>({
    {"dot", emit_term_operation, true},
    {"seed_field", emit_term_operation, true},
    {"seed_edge", emit_term_operation, true},
    {"reset", emit_term_operation},
    {"broadcast", emit_term_operation},
    {"clamp", emit_term_operation, true},
    {"energy", emit_term_operation, true},
    {"pairwise", emit_rule_operation},
    {"star", emit_rule_operation},
    {"table_build", emit_table_operation, false, true},
    {"table_absorb", emit_table_operation, false, true},
    {"table_sum", emit_table_operation, false, true},
    {"pairwise_back", emit_rule_operation},
    {"star_back", emit_rule_operation},
    {"table_back", emit_table_operation, false, true},
    {"table_spread", emit_table_operation, false, true},
});

constexpr auto kStageNames = std::to_array<std::string_view>({"seed", "forward", "reverse"});

const OpcodeTraits& traits(Shape shape) {
  return kTraits.at(static_cast<std::size_t>(shape.opcode));
}

const lower::Sweep& sweep_of(const lower::Program& program, Stage stage) {
  if (stage == Stage::Seed) return program.seed;
  return stage == Stage::Forward ? program.forward : program.reverse;
}

std::string suffix(Mode mode) {
  return fmt::format("{}{}{}", mode.domain == Domain::Log ? ".log" : "", mode.per_row ? ".per_row" : "",
                     mode.shared_seeds ? ".shared" : "");
}

}  // namespace

StepTables::StepTables(ir::Builder& builder, const Kernel& kernel, Stage stage) {
  std::vector<std::uint32_t> all_operands;
  std::vector<std::uint32_t> all_runs;
  std::vector<std::uint32_t> starts{0};
  for (const lower::Program& program : kernel.programs) {
    const lower::Sweep& sweep = sweep_of(program, stage);
    for (const lower::Run& run : sweep.runs) {
      const std::size_t shape = std::ranges::find(shapes, run.shape) - shapes.begin();
      if (shape == shapes.size()) shapes.push_back(run.shape);
      all_runs.push_back(shape);
      all_runs.push_back(all_operands.size() + run.first_operand);
      all_runs.push_back(all_runs.back() + (run.count * run.shape.operand_count()));
    }
    all_operands.insert(all_operands.end(), sweep.operands.begin(), sweep.operands.end());
    starts.push_back(all_runs.size());
  }
  const std::string name = fmt::format("step_table.{}.", kStageNames.at(static_cast<std::size_t>(stage)));
  operands = builder.data(name + "operands", all_operands);
  runs = builder.data(name + "runs", all_runs);
  first_runs = builder.data(name + "first_runs", starts);
}

Sweeps::Sweeps(ir::Builder& builder, const Kernel& kernel, const std::vector<StepTables>& tables,
               Layout layout, unsigned vector_lanes, std::string prefix)
    : builder_(builder),
      kernel_(kernel),
      tables_(tables),
      layout_(layout),
      vector_lanes_(vector_lanes),
      prefix_(std::move(prefix)) {}

bool Sweeps::shares_seeds(Mode mode) const {
  return mode.domain == Domain::Ratio && !mode.per_row && layout_.lanes > 1;
}

bool Sweeps::applies(Stage stage, Shape shape, Mode mode) const {
  if (stage == Stage::Seed) return shape.opcode != Opcode::Dot || !mode.shared_seeds;
  return shares_seeds(mode) || shape.opcode >= Opcode::Energy;
}

void Sweeps::run(Stage stage, Mode mode, Value workspace, Value program) {
  if (!sweeps_.contains({stage, mode})) sweeps_[{stage, mode}] = define(stage, mode);
  builder_.call(sweeps_[{stage, mode}], {workspace, program});
}

ir::Function Sweeps::define(Stage stage, Mode mode) {
  const std::string name =
      fmt::format("{}.{}{}", prefix_, kStageNames.at(static_cast<std::size_t>(stage)), suffix(mode));
  return builder_.define({name, ir::kVoid, {ir::kPointer, ir::kInt}}, [&](const auto& arguments) {
    if (!tables_.empty()) {
      emit_from_tables(stage, mode, arguments);
      return;
    }
    builder_.choose(arguments[1], kernel_.programs.size(), [&](std::size_t program) {
      const bool hot =
          mode == Mode{} && stage != Stage::Seed && program != kernel_.program_for(Clamping::Any);
      emit_straight_line(kernel_.programs[program], stage, mode, hot, arguments);
    });
  });
}

void Sweeps::emit_from_tables(Stage stage, Mode mode, ir::Builder::Arguments arguments) {
  const StepTables& tables = tables_[static_cast<std::size_t>(stage)];
  const Value workspace = arguments[0];
  const Value program = arguments[1];
  builder_.repeat(
      table_entry(tables.first_runs, program), table_entry(tables.first_runs, program + 1), 3,
      [&](Value run) {
        if (stage != Stage::Reverse && mode.domain == Domain::Ratio) {
          builder_.leave_if(Frame(workspace, layout_, kernel_.network.coding, mode).guard_failed());
        }
        const Value first = tables.operands + (table_entry(tables.runs, run + 1) * 4);
        const Value end = tables.operands + (table_entry(tables.runs, run + 2) * 4);
        builder_.choose(table_entry(tables.runs, run), tables.shapes.size(), [&](std::size_t index) {
          const Shape shape = tables.shapes[index];
          if (applies(stage, shape, mode))
            builder_.call(operation_function(shape, mode), {workspace, first, end});
        });
      });
}

// The common case is inlined. The others call one function for each shape, which compiles much sooner.
void Sweeps::emit_straight_line(const lower::Program& program, Stage stage, Mode mode, bool hot,
                                ir::Builder::Arguments arguments) {
  const lower::Sweep& sweep = sweep_of(program, stage);
  Frame frame(arguments[0], layout_, kernel_.network.coding, mode);
  for (const lower::Run& run : sweep.runs) {
    if (!applies(stage, run.shape, mode)) continue;
    const std::size_t count = run.shape.operand_count();
    for (std::size_t first = run.first_operand; first < run.first_operand + (run.count * count);
         first += count) {
      std::vector<Value> operands{arguments[0]};
      for (std::size_t index = 0; index < count; ++index)
        operands.push_back(builder_.integer(sweep.operands[first + index]));
      if (hot && !traits(run.shape).loops) {
        traits(run.shape).emit(frame, run.shape, std::span(operands).subspan(1));
      } else {
        builder_.call(operation_function(run.shape, mode), operands);
      }
    }
  }
  frame.flush();
}

void Sweeps::emit_run(Frame& frame, Shape shape, Value first, Value end) {
  const ir::Variable next = builder_.variable(first);
  const auto loop = [&](std::size_t size,
                        const std::function<void(const std::vector<std::vector<Value>>&)>& emit) {
    const std::size_t words = size * shape.operand_count();
    builder_.repeat_while([&] { return next.get() + (4 * words) <= end; },
                          [&] {
                            std::vector<std::vector<Value>> batch(size);
                            for (std::size_t word = 0; word < words; ++word)
                              batch[word / shape.operand_count()].push_back(table_entry(next.get(), word));
                            emit(batch);
                            next.set(next.get() + (4 * words));
                          });
  };
  if (frame.lanes() == 1 && frame.in_ratios() && takes_exponential(shape) &&
      kernel_.network.unit_count() >= kLeastUnitsRowByRow) {
    loop(vector_lanes_, [&](const auto& batch) { emit_exponentials(frame, shape, batch); });
  }
  const FetchAhead ahead(kernel_, frame.workspace(), layout_);
  loop(1, [&](const auto& batch) {
    traits(shape).emit(frame, shape, batch[0]);
    if (frame.in_ratios() && !frame.mode().shared_seeds && shape.opcode != Opcode::Clamp)
      ahead.after_operation();
  });
  ahead.finish();
}

// For step tables it runs a whole run, given as a range of operands; otherwise one operation.
ir::Function Sweeps::operation_function(Shape shape, Mode mode) {
  mode.per_row = mode.per_row && traits(shape).reads_terms;
  if (shape.opcode == Opcode::Dot || shape.opcode == Opcode::Energy)
    mode.domain = Domain::Ratio;  // alike in both
  if (const auto known = operations_.find({shape, mode}); known != operations_.end()) return known->second;

  ir::Signature signature{fmt::format("{}.{}{}{}{}", prefix_, traits(shape).name,
                                      shape.size > 0 ? std::to_string(shape.size) : "",
                                      shape.masked ? ".masked" : "", suffix(mode))};
  signature.parameters.assign(3, ir::kPointer);
  if (tables_.empty()) {
    signature.parameters.resize(1);
    signature.parameters.resize(1 + shape.operand_count(), ir::kInt);
  }
  return operations_[{shape, mode}] = builder_.define(signature, [&](ir::Builder::Arguments arguments) {
    Frame frame(arguments[0], layout_, kernel_.network.coding, mode);
    if (tables_.empty()) {
      traits(shape).emit(frame, shape, std::span(arguments).subspan(1));
    } else {
      emit_run(frame, shape, arguments[1], arguments[2]);
    }
    frame.flush();
  });
}

}  // namespace bmc::codegen
