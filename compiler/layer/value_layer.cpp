// log Z and the loss, from a compiled kernel.
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/layer/block.hpp"
#include "compiler/query/batch.hpp"
#include "runtime/parallel/float_environment.hpp"
#include "runtime/support/error.hpp"

namespace bmc::layer {
namespace {

using Numbers = std::vector<double>;

struct Scratch {
  Block block;
  Numbers values;
  Numbers gradient;  // by the kernel's parameters
  Numbers tied_gradient;
  Numbers input_gradient;
  Numbers weights;
};

template <typename Vector>
auto row_of(Vector& numbers, std::size_t row, std::size_t width) {
  return numbers.empty() ? nullptr : numbers.data() + (row * width);
}

void add_times(double factor, const double* from, std::span<double> to) {
  for (std::size_t at = 0; at < to.size(); ++at) to[at] += factor * from[at];
}

// With one set of parameters, the kernel sums their gradient, and its weights act on all results alike.
bool may_share_params(const Arrays& arrays) {
  return arrays.run_of(arrays.params) > 1 && arrays.gradient.rows < arrays.rows() &&
         (!arrays.weights || arrays.want_only_gradient());
}

bool all_zero(const Matrix& weights, std::size_t first, std::size_t count, Numbers& scratch) {
  scratch.resize(count);
  weights.read(first, count, scratch.data());
  return std::ranges::all_of(scratch, std::logical_not{});
}

// One call of a layer.
class Pass {
 public:
  Pass(const Network& network, const Untied* untied, const BatchKernel& kernel,
       const Pool<Scratch>& scratches, Quantity quantity, double temperature, const Arrays& arrays,
       const Job& job)
      : network_(network),
        untied_(untied),
        kernel_(kernel),
        scratches_(scratches),
        quantity_(quantity),
        temperature_(temperature),
        arrays_(arrays),
        job_(job),
        sums_gradient_(arrays.gradient && arrays.run_of(arrays.gradient) > 1),
        shared_(untied == nullptr && may_share_params(arrays)),
        param_count_((untied != nullptr ? untied->network() : network).values.size()),
        run_(sums_gradient_ ? arrays.run_of(arrays.gradient)
             : shared_      ? arrays.run_of(arrays.params)
                            : arrays.rows()),
        chunk_(kernel.chunk_rows(quantity, {.param_stride = shared_ ? 0 : param_count_})) {}

  void run() const {
    if (arrays_.rows() <= chunk_) {
      for (std::size_t run = 0; run < arrays_.rows() / run_; ++run) evaluate_run(run);
      return;
    }
    in_default_environment([&] {
      tbb::parallel_for(std::size_t{0}, arrays_.rows() / run_, [&](std::size_t run) { evaluate_run(run); });
    });
  }

 private:
  // A run's rows share their gradient, or their parameters. Its sum does not depend on the threads.
  void evaluate_run(std::size_t run) const {
    const auto add_chunk = [&](const tbb::blocked_range<std::size_t>& chunk, Numbers sum) {
      const auto scratch = scratches_.borrow();
      const std::size_t step = shared_ ? chunk_ : Block::rows_that_fit(network_);
      const std::size_t end = std::min(run_, chunk.end() * chunk_);
      for (std::size_t row = chunk.begin() * chunk_; row < end; row += step)
        evaluate_block(*scratch, (run * run_) + row, std::min(step, end - row), sum);
      return sum;
    };
    const auto join = [](Numbers left, const Numbers& right) {
      add_times(1, right.data(), left);
      return left;
    };
    const tbb::blocked_range<std::size_t> chunks(0, (run_ + chunk_ - 1) / chunk_, 1);
    const Numbers zeros(sums_gradient_ ? arrays_.gradient.columns : 0);
    const Numbers sum = chunks.size() == 1
                            ? add_chunk(chunks, zeros)
                            : tbb::parallel_deterministic_reduce(chunks, zeros, add_chunk, join);
    if (sums_gradient_) arrays_.gradient.write(run, 1, sum.data());
  }

  void evaluate_block(Scratch& scratch, std::size_t first, std::size_t count, Numbers& sum) const {
    if (sums_gradient_ && arrays_.want_only_gradient() && arrays_.weights.rows == arrays_.rows() &&
        all_zero(arrays_.weights, first, count, scratch.weights))
      return;
    scratch.block.read(arrays_, first, count, shared_);
    scratch.values.resize(count);
    scratch.gradient.resize(arrays_.gradient ? (shared_ ? 1 : count) * param_count_ : 0);
    scratch.input_gradient.resize(arrays_.input_gradient ? count * scratch.block.input_units.size() : 0);
    if (try_rows(scratch, first, 0, count, sum)) return;
    for (std::size_t row = 0; row < count; ++row) {
      if (!try_rows(scratch, first, row, 1, sum)) spoil(first + row, sum);
    }
  }

  // Answers for some rows of the block that starts at `first`, unless one of them is bad.
  bool try_rows(Scratch& scratch, std::size_t first, std::size_t start, std::size_t count,
                Numbers& sum) const {
    const Block& block = scratch.block;
    const std::size_t stride = shared_ ? 0 : param_count_;
    const bmc_call call{.size = sizeof(bmc_call),
                        .params = row_of(block.params, start, stride),
                        .param_stride = stride,
                        .temperature = temperature_,
                        .rows = count,
                        .inputs = row_of(block.inputs, start, block.input_units.size()),
                        .outputs = row_of(block.outputs, start, block.output_units.size()),
                        .values = scratch.values.data(),
                        .gradient = row_of(scratch.gradient, 0, 0),
                        .input_gradient = row_of(scratch.input_gradient, 0, 0)};
    const double* weights = row_of(block.weights, start, 1);
    try {
      if (shared_ && weights != nullptr) {
        add_weighted_gradient(scratch, call, weights, sum);
        return true;
      }
      kernel_.evaluate(quantity_, call, job_);
    } catch (const InputError&) {
      return false;
    }
    if (untied_ != nullptr) undo_mask(scratch, start, count);
    hand_over_derivatives(scratch, count, weights, first + start, sum);
    arrays_.results.write(first + start, count, scratch.values.data());
    return true;
  }

  void add_weighted_gradient(Scratch& scratch, bmc_call call, const double* weights, Numbers& sum) const {
    call.row_weights = weights;
    if (quantity_ == Quantity::LogZ) {
      kernel_.evaluate(quantity_, call, job_);
      return add_times(1, call.gradient, sum);
    }
    // The kernel's loss is a mean with no negative weight, so each sign has a pass of its own.
    Numbers both(sum.size());
    scratch.weights.resize(call.rows);
    call.row_weights = scratch.weights.data();
    for (const double sign : {1, -1}) {
      double total = 0;
      for (std::size_t row = 0; row < call.rows; ++row)
        total += scratch.weights[row] = std::max(sign * weights[row], 0.0);
      if (total == 0) continue;
      kernel_.evaluate(quantity_, call, job_);
      add_times(sign * total, call.gradient, both);
    }
    add_times(1, both.data(), sum);
  }

  // A unit without terms multiplies Z by its number of states wherever it is free.
  void undo_mask(Scratch& scratch, std::size_t start, std::size_t count) const {
    const Block& block = scratch.block;
    const auto doublings = [&](UnitRange units) {
      const double inputs = block.bits_in(units, Role::Input);
      const double outputs = block.bits_in(units, Role::Output);
      if (quantity_ == Quantity::LogZ)
        return block.bits_in(units, Role::Hidden) + (arrays_.inputs ? 0 : inputs) +
               (arrays_.outputs ? 0 : outputs);
      return (arrays_.outputs ? outputs : 0) +
             (arrays_.inputs && network_.objective == Objective::Joint ? inputs : 0);
    };
    const std::size_t tied_count = network_.values.size();
    scratch.tied_gradient.resize(arrays_.gradient && untied_->differs() ? count * tied_count : 0);
    for (std::size_t row = 0; row < count; ++row) {
      double* by_term = row_of(scratch.gradient, row, param_count_);
      double doubled = 0;
      for (const UnitRange units : block.lacking(start + row)) {
        doubled += doublings(units);
        if (by_term != nullptr) untied_->clear(units, by_term);
      }
      double& value = scratch.values[row];
      value -= std::numbers::ln2 * doubled;
      if (quantity_ == Quantity::Loss) value = std::max(value, 0.0);
      if (!scratch.tied_gradient.empty())
        untied_->gradient_from(by_term, row_of(scratch.tied_gradient, row, tied_count));
    }
  }

  // For derivatives that the kernel gave without weights.
  void hand_over_derivatives(const Scratch& scratch, std::size_t count, const double* weights,
                             std::size_t first, Numbers& sum) const {
    const double undo_mean = quantity_ == Quantity::Loss ? static_cast<double>(count) : 1;
    const auto factor = [&](std::size_t row) {
      return weights != nullptr ? undo_mean * weights[row] : undo_mean;
    };
    const auto write = [&](const Matrix& to, const Numbers& from, std::size_t width) {
      if (weights == nullptr && width == to.columns) return to.write(first, count, from.data(), undo_mean);
      for (std::size_t row = 0; row < count; ++row)
        to.write(first + row, 1, row_of(from, row, width), factor(row));
    };
    if (arrays_.input_gradient)
      write(arrays_.input_gradient, scratch.input_gradient, scratch.block.input_units.size());
    if (!arrays_.gradient) return;
    const Numbers& gradient =
        untied_ != nullptr && untied_->differs() ? scratch.tied_gradient : scratch.gradient;
    if (!sums_gradient_) return write(arrays_.gradient, gradient, arrays_.gradient.columns);
    for (std::size_t row = 0; row < (shared_ ? 1 : count); ++row)
      add_times(factor(row), row_of(gradient, row, sum.size()), sum);
  }

  void spoil(std::size_t row, Numbers& sum) const {
    std::ranges::fill(sum, NAN);
    for (const Matrix* result : {&arrays_.results, &arrays_.gradient, &arrays_.input_gradient}) {
      if (result->rows == arrays_.rows()) result->write(row, 1, Numbers(result->columns, NAN).data());
    }
  }

  const Network& network_;
  const Untied* untied_;
  const BatchKernel& kernel_;
  const Pool<Scratch>& scratches_;
  Quantity quantity_;
  double temperature_;
  const Arrays& arrays_;
  const Job& job_;
  bool sums_gradient_;
  bool shared_;  // whether the kernel gets one set of parameters for a block
  std::size_t param_count_;
  std::size_t run_;
  std::size_t chunk_;
};

class ValueLayer final : public Layer {
 public:
  ValueLayer(const Network& given, bool masked, const EngineOptions& options)
      : Layer(given),
        untied_(masked ? std::make_unique<Untied>(network) : nullptr),
        kernel_(masked ? untied_->network() : network, options) {}

  [[nodiscard]] bool takes_long(std::size_t rows) const override {
    return kernel_.takes_long(Quantity::Loss, {.param_stride = 1, .rows = rows});
  }

 private:
  void run_checked(Task task, double temperature, const Arrays& arrays, const Job& job) const override {
    if ((task != Task::LogZ && task != Task::Loss) || bool(arrays.mask) != bool(untied_))
      throw std::logic_error("a layer was asked what it was not made for");
    if (untied_ && untied_->has_inputs_as_outputs() && arrays.input_gradient &&
        arrays.input_gradient.columns > 0)
      throw InputError(
          "with a mask and forbidden products, 'objective joint' gives no derivatives by the inputs");
    const Quantity quantity = task == Task::Loss ? Quantity::Loss : Quantity::LogZ;
    Pass(network, untied_.get(), kernel_, scratches_, quantity, temperature, arrays, job).run();
  }

  std::unique_ptr<Untied> untied_;
  BatchKernel kernel_;
  Pool<Scratch> scratches_{SIZE_MAX, [this] { return Scratch{Block(network, untied_.get())}; }};
};

}  // namespace

std::unique_ptr<Layer> make_value_layer(const Network& network, bool masked, const EngineOptions& options) {
  return std::make_unique<ValueLayer>(network, masked, options);
}

}  // namespace bmc::layer
