#include "compiler/codegen/abi/entry_points.hpp"

#include "compiler/codegen/abi/float_environment.hpp"
#include "compiler/codegen/abi/header.hpp"
#include "compiler/codegen/ops/row_pass.hpp"
#include "runtime/link/description.hpp"

namespace bmc::codegen {
namespace {

// Visits the start of each set of parameters in an array shaped like them.
void for_parameter_rows(const Call& call, Value array, const std::function<void(Value)>& visit) {
  const Value stride = call[&bmc_call::param_stride];
  array.builder().repeat(select(stride == 0, 1, call[&bmc_call::rows]),
                         [&](Value row) { visit(element(array, row * stride)); });
}

// A pass sees only that the terms are out of range. This gives the error if an input or a parameter is to
// blame.
ir::Function define_blame(ir::Builder& builder, const Kernel& kernel) {
  return builder.define_once({"blame", ir::kInt32, {ir::kPointer}}, [&](const auto& arguments) {
    const Call call(arguments[0]);
    const auto check = [&](Value array, Value count, int error) {
      builder.repeat(count, [&](Value index) {
        builder.leave_if(!is_finite(load(ir::kReal, element(array, index))), error);
      });
    };
    if (!kernel.terms.layers.empty())
      check(call[&bmc_call::inputs], call[&bmc_call::rows] * kernel.inputs.size(), BMC_ERROR_INPUTS);
    for_parameter_rows(call, call[&bmc_call::params],
                       [&](Value row) { check(row, kernel.network.values.size(), BMC_ERROR_PARAMS); });
    builder.leave(BMC_ERROR_RANGE);
  });
}

// Checks a call, clears its results, and runs the passes for log Z or the loss.
class Entry {
 public:
  Entry(ir::Builder& builder, const Kernel& kernel, ir::Function pass, Value default_params,
        ir::Builder::Arguments arguments)
      : builder_(builder),
        kernel_(kernel),
        network_(kernel.network),
        pass_(pass),
        default_params_(default_params),
        given_(arguments[0]),
        is_loss_(arguments[1]),
        call_(builder.stack_bytes(Call::kCopyBytes)) {
    call_.callers_environment().set(arguments[2]);
  }

  void emit() {
    copy_call();
    check_call();
    const Value weight_sum = sum_row_weights();
    clear_results();
    builder_.when(is_loss_, [&] { emit_loss(weight_sum); }, [&] { run_pass(1, 1, true); });
    builder_.when(call_.has(&bmc_call::total), [&] {
      builder_.leave_if(!is_finite(load(ir::kReal, call_[&bmc_call::total])), BMC_ERROR_RANGE);
    });
    builder_.leave(BMC_OK);
  }

 private:
  void copy_call() {
    builder_.leave_if(given_.address() == 0, BMC_ERROR_CALL);
    const Value size = given_[&bmc_call::size];
    builder_.leave_if((size <= 0) | ((size & 7) != 0), BMC_ERROR_CALL);
    builder_.zero_bytes(call_.address(), sizeof(bmc_call));
    call_.at(&bmc_call::params).set(default_params_);
    call_.at(&bmc_call::temperature).set(kernel_.options.library ? network_.temperature : 0);
    call_.at(&bmc_call::rows).set(1);
    builder_.copy_bytes(call_.address(), given_.address(), min(size, sizeof(bmc_call)));
  }

  void check_call() {
    const Value workspace = call_[&bmc_call::workspace];
    builder_.leave_if(workspace == 0, BMC_ERROR_WORKSPACE);
    call_.at(&bmc_call::workspace)
        .set(workspace + (-convert(workspace, ir::Type::Kind::Int) & (kWorkspaceAlignment - 1)));

    const Value stride = call_[&bmc_call::param_stride];
    builder_.leave_if(call_[&bmc_call::rows] < 0, BMC_ERROR_CALL);
    if (!kernel_.per_row_params) builder_.leave_if(stride != 0, BMC_ERROR_CALL);
    builder_.leave_if((call_.lacks(&bmc_call::params) & !network_.values.empty()) |
                          ((stride != 0) & (stride < network_.values.size())),
                      BMC_ERROR_PARAMS);
    const Value temperature = call_[&bmc_call::temperature];
    builder_.leave_if(!((temperature > 0) & is_finite(temperature)), BMC_ERROR_TEMPERATURE);
    if (!kernel_.inputs.empty() && network_.objective == Objective::Conditional) {
      builder_.leave_if(call_.lacks(&bmc_call::inputs) & call_.has(&bmc_call::rows), BMC_ERROR_INPUTS);
    }
  }

  Value sum_row_weights() {
    const ir::Variable sum = builder_.variable(convert(call_[&bmc_call::rows], ir::Type::Kind::Real));
    builder_.when(call_.has(&bmc_call::row_weights), [&] {
      const ir::Variable error = builder_.variable(builder_.constant(ir::kReal, 0));
      sum.set(0);
      builder_.repeat(call_[&bmc_call::rows], [&](Value row) {
        const Value weight = load(ir::kReal, element(call_[&bmc_call::row_weights], row));
        builder_.leave_if((is_loss_ & (weight < 0)) | !is_finite(weight), BMC_ERROR_ROW_WEIGHTS);
        const Precise next = add({sum.get(), error.get()}, weight);
        sum.set(next.high);
        error.set(next.low);
      });
      sum.set(sum.get() + error.get());
    });
    builder_.leave_if(is_loss_ & !((sum.get() > 0) & is_finite(sum.get())), BMC_ERROR_ROW_WEIGHTS);
    return sum.get();
  }

  void clear_results() {
    const auto clear = [&](Value array, Value count) {
      builder_.when(array != 0,
                    [&] { builder_.zero_bytes(array, builder_.integer(count) * sizeof(double)); });
    };
    const Value rows = call_[&bmc_call::rows];
    for (const auto total : {&bmc_call::total, &bmc_call::total_stderr}) clear(call_[total], 1);
    for (const auto values : {&bmc_call::values, &bmc_call::values_stderr}) clear(call_[values], rows);
    clear(call_[&bmc_call::input_gradient], rows * kernel_.inputs.size());
    clear(select(is_loss_, 0, call_[&bmc_call::means_stderr]), rows * network_.unit_count());
    clear(select(is_loss_, 0, call_[&bmc_call::marginals_stderr]), rows * network_.state_starts().back());
    clear(select(is_loss_, 0, call_[&bmc_call::correlations_stderr]), rows * network_.edges.size());
    clear(select(call_.has(&bmc_call::param_stride) | (rows != 0), 0, call_[&bmc_call::gradient]),
          network_.values.size());
    builder_.when(call_.has(&bmc_call::gradient_stderr), [&] {
      for_parameter_rows(call_, call_[&bmc_call::gradient_stderr],
                         [&](Value row) { clear(row, network_.values.size()); });
    });
  }

  void run_pass(int sign, Value weight_sum, bool is_first, bool paired = false) {
    const Value code = builder_.call(pass_, {call_.address(), sign, weight_sum, is_first, paired});
    builder_.when(code == BMC_ERROR_RANGE,
                  [&] { builder_.leave(builder_.call(define_blame(builder_, kernel_), {call_.address()})); });
    builder_.leave_if(code != BMC_OK, code);
  }

  // -ln p is log Z of the free phase minus log Z under the row's clamps.
  void emit_loss(Value weight_sum) {
    call_.at(&bmc_call::means).set(0);
    call_.at(&bmc_call::marginals).set(0);
    call_.at(&bmc_call::correlations).set(0);
    const bool given_inputs = network_.objective == Objective::Conditional && !kernel_.inputs.empty();
    const auto run_clamped_phase = [&] {
      run_pass(-1, weight_sum, true);
      call_.at(&bmc_call::outputs).set(0);
      if (!given_inputs) call_.at(&bmc_call::inputs).set(0);
    };
    const auto run_both_for_each_row = [&] {
      if (kernel_.pairs_phases()) return run_pass(1, weight_sum, true, true);
      run_clamped_phase();
      run_pass(1, weight_sum, false);
    };
    if (given_inputs) return run_both_for_each_row();
    builder_.when(call_.has(&bmc_call::param_stride), run_both_for_each_row, [&] {
      run_clamped_phase();
      run_free_phase_once();
    });
  }

  void run_free_phase_once() {
    const Value rows = call_[&bmc_call::rows];
    const Value values = call_[&bmc_call::values];
    const Value log_z = builder_.stack_bytes(sizeof(double));
    builder_.zero_bytes(log_z, sizeof(double));
    call_.at(&bmc_call::rows).set(1);
    call_.at(&bmc_call::row_weights).set(0);
    call_.at(&bmc_call::values).set(log_z);
    run_pass(1, 1, false);
    builder_.when(values != 0, [&] {
      builder_.repeat(rows, [&](Value row) { add_to(element(values, row), load(ir::kReal, log_z)); });
    });
  }

  ir::Builder& builder_;
  const Kernel& kernel_;
  const Network& network_;
  ir::Function pass_;
  Value default_params_;
  Call given_;
  Value is_loss_;
  Call call_;
};

// Whether a call is better served one row at a time: for wide tables, or to waste no lanes on a lone row.
Value prefers_row_by_row(const Kernel& kernel, const Call& call) {
  ir::Builder& builder = call.address().builder();
  if (!kernel.across_rows) return builder.constant(ir::kBool, 1);
  const Value alone = call[&bmc_call::rows] == 1;
  if (!kernel.has_wide_tables()) return alone;
  const ir::Variable missing = builder.variable(builder.constant(ir::kBool, 0));
  builder.repeat(
      select(call.has(&bmc_call::outputs), call[&bmc_call::rows] * kernel.output_count, 0), [&](Value cell) {
        missing.set(missing.get() | is_nan(load(ir::kReal, element(call[&bmc_call::outputs], cell))));
      });
  // Blocks with no missing cell may take another program than those with one.
  return alone | is_wide(kernel, choose_program(kernel, call, missing.get())) |
         is_wide(kernel, choose_program(kernel, call, builder.constant(ir::kBool, 0)));
}

// A pass that goes to the widest variant that the CPU can run.
ir::Function define_dispatch(ir::Builder& builder, const Kernel& kernel) {
  const KernelData data(builder, kernel);
  return builder.define({"dispatch", ir::kInt32, kPassParameters}, [&](const auto& arguments) {
    const Value level = emit_cpu_level(builder);
    const auto go_to_widest = [&](bool row_by_row) {
      for (auto variant = kernel.options.variants.rbegin(); variant != kernel.options.variants.rend();
           ++variant) {
        builder.when(level >= variant->level, [&] {
          builder.leave(
              builder.call(define_row_pass(builder, kernel, data, *variant, row_by_row), arguments));
        });
      }
    };
    if (kernel.row_by_row)
      builder.when(prefers_row_by_row(kernel, Call(arguments[0])), [&] { go_to_widest(true); });
    if (kernel.across_rows) go_to_widest(false);
    builder.leave(BMC_ERROR_CPU);
  });
}

ir::Function define_exact(ir::Builder& builder, const Kernel& kernel, Value default_params) {
  const ir::Function pass = define_dispatch(builder, kernel);
  const ir::Function entry = builder.define(
      {"evaluate.in_default_environment", ir::kInt32, {ir::kPointer, ir::kBool, ir::kInt32}},
      [&](const auto& arguments) { Entry(builder, kernel, pass, default_params, arguments).emit(); });
  return builder.define(
      {"evaluate.exactly", ir::kInt32, {ir::kPointer, ir::kBool}}, [&](const auto& arguments) {
        Value code;
        in_default_environment(
            builder, [&](Value found) { code = builder.call(entry, {arguments[0], arguments[1], found}); });
        builder.leave(code);
      });
}

// Forwards to libbmc_gibbs, which calls back for the phases that the kernel has.
ir::Function define_forwarded(ir::Builder& builder, const Kernel& kernel, Value default_params) {
  const ir::Function exact_log_z =
      builder.define({"evaluate.exact_log_z", ir::kInt32, {ir::kPointer}}, [&](const auto& arguments) {
        builder.leave(kernel.programs.empty() ? Value(BMC_ERROR_CALL)
                                              : builder.call(define_exact(builder, kernel, default_params),
                                                             {arguments[0], false}));
      });
  const Value description = builder.data(
      "description.bytes",
      std::string_view(encode({kernel.network, kernel.options.sampling.value_or(gibbs::Method{}),
                               kernel.coverage(), kernel.planar, kernel.options.sampling.has_value()})));
  const ir::Function runtime = builder.declare(
      {"bmc_gibbs_evaluate", ir::kInt32, {ir::kPointer, ir::kPointer, ir::kInt32, ir::kPointer}});
  return builder.define(
      {"evaluate.by_runtime", ir::kInt32, {ir::kPointer, ir::kBool}}, [&](const auto& arguments) {
        builder.leave(builder.call(runtime, {description, builder.address_of(exact_log_z),
                                             convert(arguments[1], ir::Type::Kind::Int32), arguments[0]}));
      });
}

}  // namespace

void define_entry_points(ir::Builder& builder, const Kernel& kernel) {
  const std::string name = kernel.prefix();
  const Value default_params = kernel.options.library ? builder.data("defaults.params", kernel.network.values)
                                                      : builder.constant(ir::kPointer, 0);
  const ir::Function evaluate = needs_runtime(kernel) ? define_forwarded(builder, kernel, default_params)
                                                      : define_exact(builder, kernel, default_params);
  for (const bool is_loss : {false, true}) {
    builder.define(
        {name + (is_loss ? "_loss" : "_log_z"), ir::kInt32, {ir::kPointer}, true},
        [&](const auto& arguments) { builder.leave(builder.call(evaluate, {arguments[0], is_loss})); });
  }
  builder.define({name + "_default_params", ir::kPointer, {}, true},
                 [&](const auto& /*arguments*/) { builder.leave(default_params); });
}

}  // namespace bmc::codegen
