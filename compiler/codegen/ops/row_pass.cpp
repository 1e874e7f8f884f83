#include "compiler/codegen/ops/row_pass.hpp"

#include <cmath>

#include "compiler/codegen/ops/block_clamps.hpp"
#include "compiler/codegen/ops/fetch_ahead.hpp"
#include "runtime/solve/slices.hpp"

namespace bmc::codegen {
namespace {

using namespace lower;

class RowPass {
 public:
  RowPass(ir::Builder& builder, const Kernel& kernel, const KernelData& data, Programs& programs,
          WideSteps* wide, const Layout& layout, unsigned vector_lanes, ir::Builder::Arguments arguments)
      : builder_(builder),
        kernel_(kernel),
        data_(data),
        programs_(programs),
        wide_(wide),
        layout_(layout),
        vector_lanes_(vector_lanes),
        call_(arguments[0]),
        sign_(arguments[1]),
        weight_sum_(arguments[2]),
        is_first_pass_(arguments[3]),
        paired_(arguments[4] & kernel.pairs_phases()),
        workspace_(call_[&bmc_call::workspace]),
        temperature_(call_[&bmc_call::temperature]),
        offset_(kernel.network.offset / temperature_),
        per_row_(call_.has(&bmc_call::param_stride) & kernel.per_row_params),
        with_gradient_(call_.has(&bmc_call::gradient)),
        with_input_gradient_(call_.has(&bmc_call::input_gradient) & call_.has(&bmc_call::inputs)),
        slots_(slots({})),
        gradient_unwritten_(builder.variable(is_first_pass_)),
        term_size_(builder.variable(slots_.constant(0))),
        total_(builder.variable(slots_.constant(0))),
        total_error_(builder.variable(slots_.constant(0))) {}

  void emit() {
    slots_.set_constants();
    const bool inputs_given = kernel_.network.objective == Objective::Conditional;
    builder_.repeat(kFirstVisibleSlot + (inputs_given ? kernel_.inputs.size() : 0), kernel_.terms.visible_end,
                    1, [&](Value slot) { slots_.set(slot, NAN); });
    programs_.forget_seeds(workspace_);
    start_fetching(workspace_, layout_, builder_.constant(ir::kPointer, 0),
                   builder_.constant(ir::kPointer, 0));
    builder_.when(!per_row_, [&] { load_terms(slots_, {call_[&bmc_call::params]}); });

    const Value rows = call_[&bmc_call::rows];
    const Value panel_rows = select(per_row_, layout_.lanes, builder_.integer(layout_.panel_rows));
    builder_.repeat(0, rows, panel_rows,
                    [&](Value first) { emit_panel(first, min(rows - first, panel_rows)); });

    builder_.when(call_.has(&bmc_call::total), [&] {
      add_to(call_[&bmc_call::total], sum_of_lanes(total_.get()) + sum_of_lanes(total_error_.get()));
    });
    builder_.leave(BMC_OK);
  }

 private:
  [[nodiscard]] Slots slots(Mode mode) const { return {workspace_, layout_, kernel_.network.coding, mode}; }

  // Emits the code once for shared parameters and once for each row's own.
  void either_way(const std::function<void(bool per_row)>& emit_for) {
    if (kernel_.per_row_params) {
      builder_.when(per_row_, [&] { emit_for(true); }, [&] { emit_for(false); });
    } else {
      emit_for(false);
    }
  }

  // A lone row keeps its own terms where shared ones would be.
  [[nodiscard]] Mode mode(bool per_row, Domain domain = Domain::Plain) const {
    return {domain, per_row && layout_.lanes > 1};
  }

  void load_terms(const Slots& terms, const Starts& starts) {
    term_size_.set(data_.parameters.load_terms(terms, starts, temperature_, vector_lanes_));
  }

  void emit_panel(Value first, Value count) {
    const Panel panel(kernel_, layout_, call_, first, count, vector_lanes_);
    if (!data_.layers.empty()) builder_.leave_if(panel.make_drives(data_.layers), BMC_ERROR_RANGE);
    builder_.repeat(first, first + count, layout_.lanes,
                    [&](Value row) { emit_block(panel, Rows(row, first + count, layout_.lanes)); });
    if (data_.layers.empty()) return;
    builder_.when(with_gradient_ | with_input_gradient_, [&] {
      builder_.leave_if(panel.add_gradients(data_.layers, is_first_pass_), BMC_ERROR_RANGE);
    });
  }

  void emit_block(const Panel& panel, const Rows& rows) {
    const ir::Variable weights = builder_.variable(slots_.constant(1));
    builder_.when(call_.has(&bmc_call::row_weights),
                  [&] { weights.set(load_columns(rows.starts(call_[&bmc_call::row_weights], 1), 0, 1)[0]); });
    slots_.set(kRowWeightSlot, select(rows.is_real_row(), weights.get() * sign_ / weight_sum_, 0));
    BlockClamps clamps(kernel_, data_, slots_, call_, rows, vector_lanes_);
    const Value largest_input = clamps.load_inputs();
    const Value program = choose_program(kernel_, call_, clamps.load_outputs());
    builder_.leave_if(program == kNone, BMC_ERROR_CALL);

    const Value rest = clamps.load_drives(panel) + abs(offset_);
    either_way([&](bool per_row) {
      if (per_row) begin_own_parameters(rows);
      Value bound = term_size_.get() * kernel_.terms.most_uses;
      for (std::size_t left = kernel_.terms.most_real_inputs; left > 0; --left) bound = bound * largest_input;
      clamps.check_size(slots(mode(per_row)), bound, rest);
    });
    if (wide_ == nullptr) return solve_phases(panel, rows, program);
    builder_.when(
        is_wide(kernel_, program), [&] { solve_slices(panel, rows, program); },
        [&] { solve_phases(panel, rows, program); });
  }

  void begin_own_parameters(const Rows& rows) {
    const Value stride = call_[&bmc_call::param_stride];
    load_terms(slots(mode(true)), rows.starts(call_[&bmc_call::params], stride));
    gradient_unwritten_.set(is_first_pass_);
    const Value next = element(call_[&bmc_call::params], (rows.first() + layout_.lanes) * stride);
    const Value gradient = element(call_[&bmc_call::gradient], rows.first() * stride);
    start_fetching(workspace_, layout_, next, select(with_gradient_, gradient, next));
  }

  [[nodiscard]] Value wants_moments() const {
    return with_gradient_ | with_input_gradient_ | call_.wants_moments();
  }

  void run_forward(Domain domain, Value program) {
    if (layout_.lanes == 1) return programs_.run_forward({domain}, workspace_, program);
    either_way([&](bool per_row) { programs_.run_forward({domain, per_row}, workspace_, program); });
  }

  // Takes the rows' own program, after the free phase if the pass is paired. Each tries the plain domain, and
  // takes the extended one if the guard fails for any row of the block.
  void solve_phases(const Panel& panel, const Rows& rows, Value clamped) {
    const ir::Variable value = builder_.variable(slots_.constant(select(paired_, 0, -offset_)));
    builder_.repeat(select(paired_, 0, builder_.integer(1)), 2, 1, [&](Value phase) {
      const Value program = clamped * phase;
      run_forward(Domain::Plain, program);
      const Value is_extended = slots_.guard_failed();
      builder_.when(is_extended, [&] { run_forward(Domain::Extended, program); });
      const Value log_z = slots_.log_z();
      if (!kernel_.network.forbidden.empty())
        builder_.leave_if(any(log_z < kLeastLogWeight), BMC_ERROR_FORBIDDEN);
      value.set(value.get() + select(paired_ & (phase == 1), -log_z, log_z));
      builder_.when(wants_moments(), [&] { programs_.run_reverse(workspace_, program, is_extended); });
    });
    add_values(rows, value.get());
    data_.results.write_moments(slots_, call_, rows, clamped, data_.layers, std::nullopt);
    add_gradients(panel, rows, select(paired_, 0, clamped), select(paired_, clamped, kNone), true);
  }

  // The first share of a row replaces its drives by their derivatives.
  void add_gradients(const Panel& panel, const Rows& rows, Value program, Value subtracted,
                     Value is_first_share) {
    const Derivatives derivatives(data_.results, slots_, program, subtracted, temperature_);
    builder_.when(with_gradient_, [&] {
      const Value gradient = call_[&bmc_call::gradient];
      const auto add = [&](const Starts& starts) {
        builder_.leave_if(
            data_.parameters.add_gradient(starts, vector_lanes_, gradient_unwritten_.get(), derivatives),
            BMC_ERROR_RANGE);
      };
      const auto own = [&] { return rows.starts(gradient, call_[&bmc_call::param_stride]); };
      if (layout_.lanes == 1) {
        add(own());
      } else {
        either_way([&](bool per_row) { add(per_row ? own() : Starts{gradient}); });
      }
      gradient_unwritten_.set(false);
    });
    for (const LayerData& layer : data_.layers) {
      builder_.when(with_gradient_ | with_input_gradient_, [&] {
        const Starts starts = rows.starts(panel.drives(layer), layer.width);
        for_columns(builder_, layer.width, std::min(vector_lanes_, 4U), [&](Value first, unsigned count) {
          add_to_columns(starts, first, derivatives.by_drives(layer, first, count),
                         builder_.constant(ir::kBool, is_first_share));
        });
      });
    }
    if (kernel_.inputs.empty() || kernel_.terms.inputs_only_drive) return;
    builder_.when(with_input_gradient_, [&] { add_input_gradient(rows, derivatives); });
  }

  void add_input_gradient(const Rows& rows, const Derivatives& derivatives) {
    const Starts starts = rows.starts(call_[&bmc_call::input_gradient], kernel_.inputs.size());
    builder_.repeat(kernel_.inputs.size(), [&](Value input) {
      const ir::Variable derivative = builder_.variable(slots_.constant(0));
      either_way([&](bool per_row) { derivative.set(derivatives.by_input(slots(mode(per_row)), input)); });
      const Value stored = add_to_columns(starts, input, {derivative.get()}, builder_.constant(ir::kBool, 0));
      builder_.leave_if(!is_finite(stored), BMC_ERROR_RANGE);
    });
  }

  // Z is a sum over the states of the sliced units, and each moment their mean. With no such unit there is
  // one slice.
  void solve_slices(const Panel& panel, const Rows& rows, Value program) {
    // The share of a slice is known only after all of them, unless it is alone.
    const Value sliced = wide_->is_sliced(program);
    const auto contract = [&](Value and_back) {
      run_forward(Domain::Extended, program);
      wide_->run(call_, program, and_back);
      return slots_.log_z();
    };
    const ir::Variable largest = builder_.variable(slots_.constant(kLogOfNoSlice));
    const ir::Variable sum = builder_.variable(slots_.constant(0));  // of Z / e^largest
    wide_->for_slices(slots_, program, [&] {
      const Value log_z = contract(wants_moments() & !sliced);
      const Value ratio = exp_of_minus(abs(log_z - largest.get()));
      sum.set(select(log_z > largest.get(), multiply_add(sum.get(), ratio, 1), sum.get() + ratio));
      largest.set(max(log_z, largest.get()));
    });
    // Other ranks may have slices that are allowed.
    builder_.leave_if((sum.get() == 0) & ((program != 0) | !kernel_.shares_slices()), BMC_ERROR_FORBIDDEN);
    Value whole = sum.get();
    for (std::size_t index = 0; index < kernel_.programs.size(); ++index) {
      if (const auto& wide = kernel_.programs[index].wide; wide && wide->is_half)
        whole = select(program == index, whole * 2, whole);
    }
    add_values(rows, largest.get() + log(whole) - offset_);
    builder_.when(wants_moments(), [&] {
      for (const auto& [array, count] : {std::pair{call_[&bmc_call::means], kernel_.network.unit_count()},
                                         {call_[&bmc_call::marginals], kernel_.network.state_starts().back()},
                                         {call_[&bmc_call::correlations], kernel_.network.edges.size()}}) {
        const Value row = element(array, rows.first() * count);
        const std::size_t bytes = count * sizeof(double);
        builder_.when(array != 0, [&] { builder_.zero_bytes(row, bytes); });
      }
      const Value weight = slots_.get(kRowWeightSlot);
      const ir::Variable is_first = builder_.variable(builder_.constant(ir::kBool, 1));
      wide_->for_slices(slots_, program, [&] {
        const ir::Variable share = builder_.variable(slots_.constant(1));
        builder_.when(sliced, [&] { share.set(exp_of_minus(largest.get() - contract(true)) / sum.get()); });
        slots_.set(kRowWeightSlot, weight * share.get());
        programs_.run_reverse(workspace_, program);
        data_.results.write_moments(slots_, call_, rows, program, data_.layers, share.get());
        add_gradients(panel, rows, program, builder_.integer(kNone), is_first.get());
        is_first.set(false);
      });
    });
  }

  void add_values(const Rows& rows, Value values) {
    const Precise total = add({total_.get(), total_error_.get()}, values * slots_.get(kRowWeightSlot));
    total_.set(total.high);
    total_error_.set(total.low);
    builder_.when(call_.has(&bmc_call::values), [&] {
      slots_.set(kEnergySlot, values * sign_);
      builder_.repeat(rows.count(), [&](Value lane) {
        add_to(element(call_[&bmc_call::values], rows.first() + lane),
               load(ir::kReal, element(slots_.address(kEnergySlot), lane)));
      });
    });
  }

  ir::Builder& builder_;
  const Kernel& kernel_;
  const KernelData& data_;
  Programs& programs_;
  WideSteps* wide_;  // null unless this pass runs wide tables
  Layout layout_;
  unsigned vector_lanes_;
  Call call_;
  Value sign_;
  Value weight_sum_;
  Value is_first_pass_;
  Value paired_;
  Value workspace_;
  Value temperature_;
  Value offset_;
  Value per_row_;
  Value with_gradient_;
  Value with_input_gradient_;
  Slots slots_;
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
  Programs programs(builder, kernel, data.step_tables, layout, variant.lanes, prefix);
  std::optional<WideSteps> wide;
  if (row_by_row && kernel.has_wide_tables()) wide.emplace(builder, kernel, data.wide, variant);
  const ir::Function pass =
      builder.define({prefix + ".pass", ir::kInt32, kPassParameters}, [&](const auto& arguments) {
        RowPass(builder, kernel, data, programs, wide ? &*wide : nullptr, layout, variant.lanes, arguments)
            .emit();
      });
  builder.set_features("");
  return pass;
}

}  // namespace bmc::codegen
