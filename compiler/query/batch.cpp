#include "compiler/query/batch.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/query/long_job.hpp"
#include "runtime/learn/row_evaluator.hpp"
#include "runtime/parallel/float_environment.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

// In joint states and terms, of which a core does about a billion in a second.
constexpr double kChunkWork = 3e5;

constexpr std::size_t kLeastChunkRows = 64;
constexpr double kMostChunkRows = 1e12;

}  // namespace

BatchKernel::BatchKernel(const Network& network, const EngineOptions& options, bool per_row_params)
    : network_(network),
      input_count_(network.inputs().size()),
      output_count_(network.outputs().size()),
      built_(build_engine(
          network, plan::Workload{.missing_outputs = true, .means = true, .per_row_params = per_row_params},
          options)),
      workspaces_(built_.engine->most_workspaces, [this] { return Workspace(*built_.engine); }) {}

BatchKernel::Cost BatchKernel::cost_of(Quantity quantity, const bmc_call& call) const {
  const Engine& engine = *built_.engine;
  const bool joint = network_.objective == Objective::Joint;
  const double free = engine.row_cost(joint ? Clamping::Nothing : Clamping::Inputs);
  const double clamped = call.outputs == nullptr ? free : engine.row_cost(Clamping::Visible);
  if (quantity == Quantity::LogZ) return {clamped, 0};
  return call.param_stride == 0 && (joint || input_count_ == 0) ? Cost{clamped, free}
                                                                : Cost{clamped + free, 0};
}

bool BatchKernel::takes_long(Quantity quantity, const bmc_call& call) const {
  // A row with a missing cell costs as much as a free one.
  bmc_call unclamped = call;
  unclamped.outputs = nullptr;
  return !exact() || cost_of(quantity, unclamped).for_each_row * static_cast<double>(call.rows) > kLongWork;
}

std::size_t BatchKernel::chunk_rows(Quantity quantity, const bmc_call& call) const {
  const Cost cost = cost_of(quantity, call);
  // Each chunk reads shared parameters, and adds its gradient to the others.
  const double for_parameters = call.param_stride == 0 ? 64 * static_cast<double>(network_.values.size()) : 0;
  const double worth =
      std::min((kChunkWork + (16 * cost.once) + for_parameters) / cost.for_each_row, kMostChunkRows);
  return kLeastChunkRows * (1 + (static_cast<std::size_t>(worth) / kLeastChunkRows));
}

bmc_call BatchKernel::rows_of(bmc_call call, std::size_t first, std::size_t count) const {
  const auto skip = [&](std::size_t width, auto*&... arrays) {
    ((arrays = arrays == nullptr ? nullptr : arrays + (first * width)), ...);
  };
  skip(call.param_stride, call.params, call.gradient);
  skip(input_count_, call.inputs, call.input_gradient);
  skip(output_count_, call.outputs);
  skip(1, call.row_weights, call.values);
  skip(network_.unit_count(), call.means);
  skip(network_.edges.size(), call.correlations);
  if (call.marginals != nullptr) skip(network_.state_starts().back(), call.marginals);
  call.rows = count;
  return call;
}

void BatchKernel::evaluate_whole(Quantity quantity, bmc_call call, const Job& job) const {
  const auto workspace = workspaces_.borrow();
  call.workspace = workspace->get();
  built_.engine->evaluate(quantity, call, job);
}

void BatchKernel::evaluate(Quantity quantity, const bmc_call& call, const Job& job) const {
  if (!exact()) return in_default_environment([&] { evaluate_whole(quantity, call, job); });
  const DefaultArithmetic arithmetic;  // an exact kernel guards itself, and its tasks
  const bool wants_errors = call.values_stderr != nullptr || call.total_stderr != nullptr ||
                            call.gradient_stderr != nullptr || call.means_stderr != nullptr ||
                            call.correlations_stderr != nullptr || call.marginals_stderr != nullptr;
  const std::size_t size = chunk_rows(quantity, call);
  if (wants_errors || call.rows < 2 * size) return evaluate_whole(quantity, call, job);
  in_default_environment([&] { evaluate_in_chunks(quantity, call, size, job); });
}

std::size_t BatchKernel::first_forbidden_row(Quantity quantity, const bmc_call& call, const Job& job) const {
  std::size_t first = 0;
  for (std::size_t count = call.rows; count > 1;) {
    bmc_call half = rows_of(call, first, count / 2);
    half.row_weights = nullptr;
    try {
      evaluate(quantity, half, job);
      first += half.rows;
      count -= half.rows;
    } catch (const ForbiddenError&) {
      count = half.rows;
    }
  }
  return first;
}

void BatchKernel::evaluate_in_chunks(Quantity quantity, const bmc_call& call, std::size_t size,
                                     const Job& job) const {
  const auto weight_of = [](const bmc_call& part) {
    return part.row_weights == nullptr ? static_cast<double>(part.rows)
                                       : std::accumulate(part.row_weights, part.row_weights + part.rows, 0.0);
  };
  const double weight = quantity == Quantity::Loss ? weight_of(call) : 1;
  if (weight <= 0 || !std::isfinite(weight)) throw_if_failed(BMC_ERROR_ROW_WEIGHTS);
  const std::size_t count = network_.values.size();
  const bool shared_gradient = call.gradient != nullptr && call.param_stride == 0;

  const auto sum_chunk = [&](const tbb::blocked_range<std::size_t>& chunk, Sum sum) {
    const std::size_t first = chunk.begin() * size;
    bmc_call part = rows_of(call, first, std::min(size, call.rows - first));
    Sum own{.gradient = std::vector<double>(shared_gradient ? count : 0)};
    part.total = &own.total;
    if (shared_gradient) part.gradient = own.gradient.data();
    // A chunk's loss is a mean, so it counts by its share of the weight, which may be none.
    const double share = quantity == Quantity::Loss ? weight_of(part) / weight : 1;
    if (share == 0 && std::all_of(part.row_weights, part.row_weights + part.rows, std::logical_not{}))
      part.row_weights = nullptr;
    evaluate_whole(quantity, part, job);
    const auto scale = [&](double* array, std::size_t length) {
      for (std::size_t at = 0; array != nullptr && share != 1 && at < length; ++at) array[at] *= share;
    };
    scale(part.input_gradient, part.rows * input_count_);
    for (std::size_t row = 0; row < part.rows && part.gradient != nullptr && !shared_gradient; ++row)
      scale(part.gradient + (row * call.param_stride), count);
    sum.add(own, share);
    return sum;
  };
  const Sum sum =
      tbb::parallel_deterministic_reduce(tbb::blocked_range<std::size_t>(0, (call.rows + size - 1) / size, 1),
                                         Sum{}, sum_chunk, [](Sum left, const Sum& right) {
                                           left.add(right);
                                           return left;
                                         });
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (!is_finite(sum.total) || !std::ranges::all_of(sum.gradient, is_finite))
    throw_if_failed(BMC_ERROR_RANGE);
  if (call.total != nullptr) *call.total = sum.total;
  std::ranges::copy(sum.gradient, call.gradient);
}

}  // namespace bmc
