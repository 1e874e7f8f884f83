#include "compiler/codegen/row_pass.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::codegen {
namespace {

using namespace lower;

constexpr double kLargestSize = 1e300;  // of S, in docs/exact.md

bool has_real_inputs(const Network& network) {
  return std::ranges::find(network.roles, Role::RealInput) != network.roles.end();
}

class RowPass {
 public:
  RowPass(ir::Builder& builder, const Kernel& kernel, const KernelData& data, Sweeps& sweeps,
          WideSweeps* wide, const Layout& layout, unsigned vector_lanes, ir::Builder::Arguments arguments)
      : builder_(builder),
        kernel_(kernel),
        data_(data),
        sweeps_(sweeps),
        wide_(wide),
        layout_(layout),
        vector_lanes_(vector_lanes),
        call_(arguments[0]),
        sign_(arguments[1]),
        weight_sum_(arguments[2]),
        is_first_pass_(arguments[3]),
        workspace_(call_[&bmc_call::workspace]),
        temperature_(call_[&bmc_call::temperature]),
        offset_(kernel.network.offset / temperature_),
        per_row_(call_.has(&bmc_call::param_stride)),
        with_gradient_(call_.has(&bmc_call::gradient)),
        frame_(frame({})),
        term_size_(builder.variable(frame_.constant(0))),
        total_(builder.variable(frame_.constant(0))),
        total_error_(builder.variable(frame_.constant(0))) {}

  void emit() {
    frame_.set(kZeroSlot, 0);
    frame_.set(kOneSlot, 1);
    builder_.repeat(kFirstVisibleSlot, kernel_.terms.visible_end, 1,
                    [&](Value slot) { frame_.set(slot, NAN); });
    store(workspace_ + layout_.seeded_program, builder_.integer(-1));
    builder_.when(!per_row_, [&] { load_terms(frame_, {call_[&bmc_call::params]}); });

    builder_.repeat(0, call_[&bmc_call::rows], layout_.lanes,
                    [&](Value first) { emit_block(Rows(first, call_[&bmc_call::rows], layout_.lanes)); });

    builder_.when(call_.has(&bmc_call::total), [&] {
      add_to(call_[&bmc_call::total], sum_of_lanes(total_.get()) + sum_of_lanes(total_error_.get()));
    });
    builder_.leave(BMC_OK);
  }

 private:
  [[nodiscard]] Frame frame(Mode mode) const { return {workspace_, layout_, kernel_.network.coding, mode}; }

  // Emits the code once for shared parameters and once for each row's own.
  void either_way(const std::function<void(bool per_row)>& emit_for) {
    if (kernel_.options.per_row_params) {
      builder_.when(per_row_, [&] { emit_for(true); }, [&] { emit_for(false); });
    } else {
      emit_for(false);
    }
  }

  void load_terms(const Frame& frame, const std::vector<Value>& starts) {
    term_size_.set(data_.parameters.load_terms(frame, starts, temperature_, vector_lanes_));
  }

  // The start of each lane's parameters, or of the one set that all share.
  [[nodiscard]] std::vector<Value> starts_in(Value array, const Rows& rows, bool per_row) const {
    return per_row ? rows.starts(array, call_[&bmc_call::param_stride]) : std::vector{array};
  }

  void emit_block(const Rows& rows) {
    const ir::Variable weights = builder_.variable(frame_.constant(1));
    builder_.when(call_.has(&bmc_call::row_weights),
                  [&] { weights.set(gather(rows.starts(call_[&bmc_call::row_weights], 1), 0)); });
    frame_.set(kRowWeightSlot, select(rows.is_real_row(), weights.get() * sign_ / weight_sum_, 0));
    const Value largest_input = load_inputs(rows);
    const Value program = choose_program(kernel_, call_, load_outputs(rows));
    builder_.leave_if(program == kNone, BMC_ERROR_CALL);

    either_way([&](bool per_row) {
      if (per_row) begin_own_parameters(rows);
      check_size(frame({.per_row = per_row}), largest_input);
    });
    const auto sweep = [&] {
      either_way([&](bool per_row) { sweep_forward(per_row, program); });
      add_log_z(rows, frame_.log_z() - offset_);
      builder_.when(wants_moments(), [&] { sweep_back(rows, program, std::nullopt); });
    };
    if (wide_ != nullptr) {
      builder_.when(is_wide(kernel_, program), [&] { sweep_slices(rows, program); }, sweep);
    } else {
      sweep();
    }
  }

  // The rows' gradients are cleared only now, so that they are still in the cache when they are added to.
  void begin_own_parameters(const Rows& rows) {
    load_terms(frame({.per_row = true}), starts_in(call_[&bmc_call::params], rows, true));
    builder_.repeat(select(with_gradient_ & is_first_pass_, rows.count(), 0), [&](Value lane) {
      builder_.zero_bytes(
          element(call_[&bmc_call::gradient], (rows.first() + lane) * call_[&bmc_call::param_stride]),
          kernel_.network.values.size() * sizeof(double));
    });
  }

  [[nodiscard]] Value with_input_gradient() const {
    return call_.has(&bmc_call::input_gradient) & call_.has(&bmc_call::inputs);
  }

  [[nodiscard]] Value wants_moments() const {
    return with_gradient_ | with_input_gradient() | call_.has(&bmc_call::means) |
           call_.has(&bmc_call::correlations);
  }

  void sweep_back(const Rows& rows, Value program, std::optional<Value> share) {
    sweeps_.run(Stage::Reverse, {}, workspace_, program);
    data_.results.write_moments(frame_, call_, rows, program, share);
    const auto moment = [&](Value term) { return data_.results.moment(frame_, program, term); };
    either_way([&](bool per_row) {
      builder_.when(with_gradient_, [&] {
        const std::vector<Value> starts = starts_in(call_[&bmc_call::gradient], rows, per_row);
        builder_.leave_if(data_.parameters.add_gradient(frame_, starts, temperature_, vector_lanes_, moment),
                          BMC_ERROR_RANGE);
      });
      if (kernel_.inputs.empty()) return;
      builder_.when(with_input_gradient(), [&] {
        builder_.leave_if(data_.results.add_input_gradient(frame({.per_row = per_row}), call_, rows, program),
                          BMC_ERROR_RANGE);
      });
    });
  }

  // Z is a sum over the states of the sliced units, and each moment their mean. With no such unit there is
  // one slice.
  void sweep_slices(const Rows& rows, Value program) {
    const auto forward = [&] {
      either_way([&](bool per_row) { sweep_logs(per_row, program); });
      wide_->run(false, call_, program);
      return frame_.log_z();
    };
    const ir::Variable largest = builder_.variable(frame_.constant(-2 * kLargestSize));
    const ir::Variable sum = builder_.variable(frame_.constant(0));  // of Z / e^largest
    wide_->for_slices(frame_, program, [&] {
      const Value log_z = forward();
      const Value ratio = exp_of_minus(abs(log_z - largest.get()));
      sum.set(select(log_z > largest.get(), multiply_add(sum.get(), ratio, 1), sum.get() + ratio));
      largest.set(max(log_z, largest.get()));
    });
    add_log_z(rows, largest.get() + log(sum.get()) - offset_);
    builder_.when(wants_moments(), [&] {
      for (const auto& [array, count] : {std::pair{call_[&bmc_call::means], kernel_.network.unit_count()},
                                         {call_[&bmc_call::correlations], kernel_.network.edges.size()}}) {
        const Value row = element(array, rows.first() * count);
        const std::size_t bytes = count * sizeof(double);
        builder_.when(array != 0, [&] { builder_.zero_bytes(row, bytes); });
      }
      const Value weight = frame_.get(kRowWeightSlot);
      wide_->for_slices(frame_, program, [&] {
        const ir::Variable share = builder_.variable(frame_.constant(1));
        builder_.when(wide_->is_sliced(program),
                      [&] { share.set(exp_of_minus(largest.get() - forward()) / sum.get()); });
        frame_.set(kRowWeightSlot, weight * share.get());
        wide_->run(true, call_, program);
        sweep_back(rows, program, share.get());
      });
    });
  }

  void add_log_z(const Rows& rows, Value log_z) {
    const Precise total = add({total_.get(), total_error_.get()}, log_z * frame_.get(kRowWeightSlot));
    total_.set(total.high);
    total_error_.set(total.low);
    builder_.when(call_.has(&bmc_call::values), [&] {
      frame_.set(kEnergySlot, log_z * sign_);
      builder_.repeat(rows.count(), [&](Value lane) {
        add_to(element(call_[&bmc_call::values], rows.first() + lane),
               load(ir::kReal, element(frame_.slot_address(kEnergySlot), lane)));
      });
    });
  }

  // Moves an array's columns into slots, and leaves with `error` unless `valid` holds for all of them.
  void load_columns(const Rows& rows, Value array, std::size_t columns, Slot first, int error,
                    const std::function<Value(Value column, Value values)>& valid) {
    if (columns == 0) return;
    builder_.when(array != 0, [&] {
      const std::vector<Value> starts = rows.starts(array, columns);
      const ir::Variable all_valid = builder_.variable(frame_.constant(0) == 0);
      builder_.repeat(columns, [&](Value column) {
        const Value values = gather(starts, column);
        frame_.set(column + first, values);
        all_valid.set(all_valid.get() & valid(column, values));
      });
      builder_.leave_if(any(!all_valid.get()), error);
    });
  }

  [[nodiscard]] Value is_state(Value values) const {
    return (values == 1) | (values == kernel_.network.off_value());
  }

  // Returns each row's largest magnitude, or 1 if that is more.
  Value load_inputs(const Rows& rows) {
    const ir::Variable largest = builder_.variable(frame_.constant(1));
    load_columns(rows, call_[&bmc_call::inputs], kernel_.inputs.size(), kFirstVisibleSlot, BMC_ERROR_INPUTS,
                 [&](Value column, Value values) {
                   largest.set(max(abs(values), largest.get()));
                   return is_state(values) |
                          (is_finite(values) & (table_entry(data_.real_inputs, column) != 0));
                 });
    return largest.get();
  }

  // Returns whether any is missing.
  Value load_outputs(const Rows& rows) {
    const ir::Variable missing = builder_.variable(frame_.constant(0) != 0);
    load_columns(rows, call_[&bmc_call::outputs], kernel_.output_count,
                 kFirstVisibleSlot + kernel_.inputs.size(), BMC_ERROR_OUTPUTS,
                 [&](Value /*column*/, Value values) {
                   missing.set(missing.get() | is_nan(values));
                   return is_state(values) | is_nan(values);
                 });
    return any(missing.get());
  }

  // A cheap bound settles nearly every block; only where it does not are real inputs multiplied out.
  void check_size(const Frame& terms, Value largest_input) {
    const auto too_large = [&](Value size) { return any(!(size + abs(offset_) <= kLargestSize)); };
    builder_.when(too_large(term_size_.get() * largest_input * largest_input), [&] {
      if (!has_real_inputs(kernel_.network)) return builder_.leave(BMC_ERROR_RANGE);
      const ir::Variable size = builder_.variable(frame_.constant(0));
      builder_.repeat(kernel_.terms.count, [&](Value term) {
        const auto factor = [&](int end) {
          return frame_.get(table_entry(data_.term_factors, (term * 2) + end));
        };
        size.set(size.get() + abs(terms.term(term) * factor(0) * factor(1)));
      });
      builder_.leave_if(too_large(size.get()), BMC_ERROR_RANGE);
    });
  }

  void seed(Mode mode, Value program) {
    frame(mode).restart(false);
    sweeps_.run(Stage::Seed, mode, workspace_, program);
  }

  void sweep_logs(bool per_row, Value program) {
    seed({Domain::Log, per_row}, program);
    sweeps_.run(Stage::Forward, {Domain::Log, per_row}, workspace_, program);
  }

  // Tries the ratio domain, and takes the log domain if the guard fails for any row of the block.
  void sweep_forward(bool per_row, Value program) {
    if (per_row) {
      seed({.per_row = true}, program);
    } else {
      const Value seeded = workspace_ + layout_.seeded_program;
      builder_.when(load(ir::kInt, seeded) != program, [&] { seed({.shared_seeds = true}, program); });
      store(seeded, program);
      frame_.restart(true);
    }
    builder_.when(!frame_.guard_failed(),
                  [&] { sweeps_.run(Stage::Forward, {.per_row = per_row}, workspace_, program); });
    builder_.when(frame_.guard_failed(), [&] { sweep_logs(per_row, program); });
  }

  ir::Builder& builder_;
  const Kernel& kernel_;
  const KernelData& data_;
  Sweeps& sweeps_;
  WideSweeps* wide_;  // null unless this pass runs wide tables
  Layout layout_;
  unsigned vector_lanes_;
  Call call_;
  Value sign_;
  Value weight_sum_;
  Value is_first_pass_;
  Value workspace_;
  Value temperature_;
  Value offset_;
  Value per_row_;
  Value with_gradient_;
  Frame frame_;
  ir::Variable term_size_;
  ir::Variable total_;
  ir::Variable total_error_;
};

}  // namespace

KernelData::KernelData(ir::Builder& builder, const Kernel& kernel)
    : parameters(builder, kernel.terms), results(builder, kernel), wide(builder, kernel) {
  if (!kernel.straight_line) {
    for (const Stage stage : {Stage::Seed, Stage::Forward, Stage::Reverse})
      step_tables.emplace_back(builder, kernel, stage);
  }
  const Network& network = kernel.network;
  std::vector<std::uint32_t> entries;
  entries.reserve(kernel.inputs.size());
  for (const UnitId input : kernel.inputs) entries.push_back(network.roles[input] == Role::RealInput ? 1 : 0);
  real_inputs = builder.data("real_inputs", entries);
  if (!has_real_inputs(network)) return;

  const auto factor = [&](UnitId unit) {
    return network.roles[unit] == Role::RealInput ? kernel.terms.visible_slot[unit] : kOneSlot;
  };
  entries.clear();
  for (const Edge& edge : network.edges) entries.insert(entries.end(), {factor(edge.a), factor(edge.b)});
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (kernel.terms.bias_of[unit] != kNone) entries.insert(entries.end(), {factor(unit), kOneSlot});
  }
  term_factors = builder.data("terms.factors", entries);
}

Value choose_program(const Kernel& kernel, const Call& call, Value some_missing) {
  const auto program = [&](Clamping clamping) {
    const std::uint32_t own =
        kernel.program_for(kernel.program_for(clamping) != kNone ? clamping : Clamping::Any);
    const bool lacks_means = own != kNone && !kernel.programs[own].has_all_means;
    return select(call.has(&bmc_call::means),
                  some_missing.builder().integer(lacks_means ? kernel.program_for(Clamping::Any) : own), own);
  };
  const Value inputs_free = call.lacks(&bmc_call::inputs) & !kernel.inputs.empty();
  const Value outputs_given = call.has(&bmc_call::outputs) & (kernel.output_count > 0);
  return select(outputs_given,
                select(inputs_free | some_missing, program(Clamping::Any), program(Clamping::Visible)),
                select(inputs_free, program(Clamping::Nothing), program(Clamping::Inputs)));
}

Value is_wide(const Kernel& kernel, Value program) {
  Value wide = program.builder().constant(ir::kBool, 0);
  for (std::size_t index = 0; index < kernel.programs.size(); ++index) {
    if (kernel.programs[index].wide) wide = wide | (program == index);
  }
  return wide;
}

ir::Function define_row_pass(ir::Builder& builder, const Kernel& kernel, const KernelData& data,
                             const Variant& variant, bool row_by_row) {
  const Layout layout = kernel.layout(row_by_row ? 1 : variant.lanes);
  const std::string prefix = std::string(variant.name) + (row_by_row ? ".row" : "");
  builder.set_features(std::string(variant.features));
  Sweeps sweeps(builder, kernel, data.step_tables, layout, variant.lanes, prefix);
  std::optional<WideSweeps> wide;
  if (row_by_row && kernel.has_wide_tables()) wide.emplace(builder, kernel, data.wide, variant);
  const ir::Function pass =
      builder.define({prefix + ".pass", ir::kInt32, kPassParameters}, [&](const auto& arguments) {
        RowPass(builder, kernel, data, sweeps, wide ? &*wide : nullptr, layout, variant.lanes, arguments)
            .emit();
      });
  builder.set_features("");
  return pass;
}

}  // namespace bmc::codegen
