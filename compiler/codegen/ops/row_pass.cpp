#include "compiler/codegen/ops/row_pass.hpp"

#include <cmath>

#include "compiler/codegen/ops/block_clamps.hpp"
#include "compiler/codegen/ops/fetch_ahead.hpp"

namespace bmc::codegen {
namespace {

using namespace lower;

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
        gradient_unwritten_(builder.variable(is_first_pass_)),
        term_size_(builder.variable(frame_.constant(0))),
        total_(builder.variable(frame_.constant(0))),
        total_error_(builder.variable(frame_.constant(0))) {}

  void emit() {
    frame_.set(kZeroSlot, 0);
    frame_.set(kOneSlot, 1);
    builder_.repeat(kFirstVisibleSlot, kernel_.terms.visible_end, 1,
                    [&](Value slot) { frame_.set(slot, NAN); });
    store(workspace_ + layout_.seeded_program, builder_.integer(-1));
    start_fetching(workspace_, layout_, builder_.constant(ir::kPointer, 0),
                   builder_.constant(ir::kPointer, 0));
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
    if (kernel_.per_row_params) {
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
    BlockClamps clamps(kernel_, data_, frame_, call_, rows);
    const Value largest_input = clamps.load_inputs();
    const Value program = choose_program(kernel_, call_, clamps.load_outputs());
    builder_.leave_if(program == kNone, BMC_ERROR_CALL);

    either_way([&](bool per_row) {
      if (per_row) begin_own_parameters(rows);
      clamps.check_size(frame({.per_row = per_row}), term_size_.get() * largest_input * largest_input,
                        offset_);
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

  void begin_own_parameters(const Rows& rows) {
    load_terms(frame({.per_row = true}), starts_in(call_[&bmc_call::params], rows, true));
    gradient_unwritten_.set(is_first_pass_);
    const Value next =
        element(call_[&bmc_call::params], (rows.first() + layout_.lanes) * call_[&bmc_call::param_stride]);
    const Value gradient = element(call_[&bmc_call::gradient], rows.first() * call_[&bmc_call::param_stride]);
    start_fetching(workspace_, layout_, next, select(with_gradient_, gradient, next));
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
    const TermDerivatives derivatives = data_.results.term_derivatives(frame_, program, temperature_);
    either_way([&](bool per_row) {
      builder_.when(with_gradient_, [&] {
        const std::vector<Value> starts = starts_in(call_[&bmc_call::gradient], rows, per_row);
        builder_.leave_if(data_.parameters.add_gradient(frame_, starts, vector_lanes_,
                                                        gradient_unwritten_.get(), derivatives),
                          BMC_ERROR_RANGE);
        gradient_unwritten_.set(false);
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
    if (!sweeps_.shares_seeds({.per_row = per_row})) {
      seed({.per_row = per_row}, program);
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
  ir::Variable gradient_unwritten_;
  ir::Variable term_size_;
  ir::Variable total_;
  ir::Variable total_error_;
};

}  // namespace

ir::Function define_row_pass(ir::Builder& builder, const Kernel& kernel, const KernelData& data,
                             const Variant& variant, bool row_by_row) {
  const Layout layout = kernel.layout(row_by_row ? 1 : kernel.block_rows(variant));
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
