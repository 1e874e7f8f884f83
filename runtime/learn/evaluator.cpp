#include "runtime/learn/evaluator.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>

namespace bmc {

void Sum::add(const Sum& other, double scale) {
  total += scale * other.total;
  gradient.resize(std::max(gradient.size(), other.gradient.size()));
  for (std::size_t index = 0; index < other.gradient.size(); ++index)
    gradient[index] += scale * other.gradient[index];
}

// Enough rows to pay for a call's set-up, and few enough that their unpacked cells stay in the cache.
std::size_t Evaluator::chunk_rows() const {
  return std::clamp<std::size_t>((std::size_t{1} << 15U) / network_.unit_count() / 16 * 16, 128, 1024);
}

void Evaluator::run_chunk(const Dataset& data, const RowSet& set, std::size_t first, std::size_t count,
                          bmc_call call) const {
  std::unique_ptr<Scratch> scratch;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    scratch = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!scratch) scratch = std::make_unique<Scratch>(Workspace(engine_));

  const RowFormat& format = data.format;
  scratch->inputs.resize(count * format.input_count());
  scratch->outputs.resize(count * format.output_count());
  for (std::size_t index = 0; index < count; ++index) {
    const char* row = data.row(set.rows[first + index]);
    if (set.clamp_inputs) format.unpack_inputs(row, scratch->inputs.data() + (index * format.input_count()));
    if (set.clamp_outputs)
      format.unpack_outputs(row, scratch->outputs.data() + (index * format.output_count()));
  }
  call.size = sizeof call;
  call.temperature = network_.temperature;
  call.rows = count;
  call.inputs = set.clamp_inputs ? scratch->inputs.data() : nullptr;
  call.outputs = set.clamp_outputs ? scratch->outputs.data() : nullptr;
  call.workspace = scratch->workspace.get();
  engine_.evaluate(Quantity::LogZ, call);

  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(scratch));
}

Sum Evaluator::sum(const Dataset& data, const RowSet& set, const double* params, bool with_gradient,
                   std::span<double> values) const {
  const std::size_t size = chunk_rows();
  const auto sum_chunk = [&](const tbb::blocked_range<std::size_t>& chunk, const Sum& /*identity*/) {
    const std::size_t first = chunk.begin() * size;
    Sum result{.gradient = std::vector<double>(with_gradient ? network_.values.size() : 0)};
    run_chunk(data, set, first, std::min(size, set.rows.size() - first),
              {.params = params,
               .row_weights = &set.weights[first],
               .values = values.empty() ? nullptr : &values[first],
               .total = &result.total,
               .gradient = with_gradient ? result.gradient.data() : nullptr});
    return result;
  };
  const auto join = [](Sum left, const Sum& right) {
    left.add(right);
    return left;
  };
  return tbb::parallel_deterministic_reduce(
      tbb::blocked_range<std::size_t>(0, (set.rows.size() + size - 1) / size, 1), Sum{}, sum_chunk, join);
}

void Evaluator::for_each_means(
    const Dataset& data, const RowSet& set, const double* params,
    const std::function<void(std::size_t, double, std::span<const double>)>& visit) const {
  const std::size_t units = network_.unit_count();
  tbb::parallel_for(std::size_t{0}, set.rows.size(), chunk_rows(), [&](std::size_t first) {
    std::vector<double> log_z(std::min(chunk_rows(), set.rows.size() - first));
    std::vector<double> means(log_z.size() * units);
    run_chunk(data, set, first, log_z.size(),
              {.params = params, .values = log_z.data(), .means = means.data()});
    for (std::size_t index = 0; index < log_z.size(); ++index)
      visit(first + index, log_z[index], std::span(means).subspan(index * units, units));
  });
}

}  // namespace bmc
