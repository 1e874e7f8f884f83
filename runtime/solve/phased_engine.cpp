#include "runtime/solve/phased_engine.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "runtime/support/estimate.hpp"
#include "runtime/support/random.hpp"

namespace bmc {
namespace {

bool all_finite(const double* numbers, std::size_t count) {
  return std::all_of(numbers, numbers + count, [](double number) { return std::isfinite(number); });
}

// Room for the free phase's share of one result of a loss.
class Share {
 public:
  Share(double*& result, std::size_t size) : destination_(result), numbers_(result != nullptr ? size : 0) {
    if (result != nullptr) result = numbers_.data();
  }

  // Row by row, leaving any padding alone. A share with one row serves them all.
  void merge(std::size_t rows, std::size_t stride, std::size_t width,
             double (*combine)(double clamped, double free)) const {
    for (std::size_t row = 0; destination_ != nullptr && row < rows; ++row) {
      for (std::size_t at = row * stride; at < (row * stride) + width; ++at) {
        destination_[at] = combine(destination_[at], numbers_[at % numbers_.size()]);
      }
    }
  }

 private:
  double* destination_;
  std::vector<double> numbers_;
};

}  // namespace

PhasedEngine::PhasedEngine(const Network& network, std::shared_ptr<const Solver> general)
    : network_(network),
      general_(std::move(general)),
      workspace_size_(std::max<std::size_t>(general_->workspace_size(), 1)),
      inputs_(network.inputs()),
      outputs_(network.outputs()) {
  solvers_.fill(general_);
}

void PhasedEngine::assign(std::array<bool, 4> phases, const std::shared_ptr<const Solver>& solver,
                          double row_cost) {
  for (std::size_t phase = 0; phase < phases.size(); ++phase) {
    if (!phases.at(phase)) continue;
    solvers_.at(phase) = solver;
    row_costs_.at(phase) = row_cost;
  }
  workspace_size_ = std::max(workspace_size_, solver->workspace_size());
}

int PhasedEngine::try_within(const Job& within, Quantity quantity, const bmc_call& given,
                             const Examples& examples) const {
  if (given.size == 0 || given.size % 8 != 0) return BMC_ERROR_CALL;
  bmc_call call{.params = network_.values.data(), .temperature = network_.temperature, .rows = 1};
  std::memcpy(&call, &given, std::min(given.size, sizeof call));
  call.size = sizeof call;
  if (const int code = check(quantity, call); code != BMC_OK) return code;
  return quantity == Quantity::LogZ ? log_z(call, within, examples) : loss(call, within);
}

int PhasedEngine::check(Quantity quantity, const bmc_call& call) const {
  const std::size_t count = network_.values.size();
  if (call.workspace == nullptr) return BMC_ERROR_WORKSPACE;
  if ((call.params == nullptr && count > 0) || (call.param_stride != 0 && call.param_stride < count))
    return BMC_ERROR_PARAMS;
  for (std::size_t row = 0; row < (call.param_stride == 0 ? 1 : call.rows); ++row) {
    if (!all_finite(call.params + (row * call.param_stride), count)) return BMC_ERROR_PARAMS;
  }
  if (!std::isfinite(call.temperature) || call.temperature <= 0) return BMC_ERROR_TEMPERATURE;

  for (std::size_t at = 0; at < call.rows * inputs_.size(); ++at) {
    if (call.inputs == nullptr && network_.objective == Objective::Joint) break;
    if (call.inputs == nullptr || !network_.can_take(inputs_[at % inputs_.size()], call.inputs[at]))
      return BMC_ERROR_INPUTS;
  }
  for (std::size_t at = 0; call.outputs != nullptr && at < call.rows * outputs_.size(); ++at) {
    if (!network_.can_take(outputs_[at % outputs_.size()], call.outputs[at]) && !std::isnan(call.outputs[at]))
      return BMC_ERROR_OUTPUTS;
  }
  const std::span weights(call.row_weights, call.row_weights != nullptr ? call.rows : 0);
  if (!all_finite(weights.data(), weights.size())) return BMC_ERROR_ROW_WEIGHTS;
  if (quantity == Quantity::LogZ) return BMC_OK;
  const double sum =
      weights.empty() ? static_cast<double>(call.rows) : std::reduce(weights.begin(), weights.end());
  return sum > 0 && std::isfinite(sum) && (weights.empty() || std::ranges::min(weights) >= 0)
             ? BMC_OK
             : BMC_ERROR_ROW_WEIGHTS;
}

Clamping PhasedEngine::clamping_of(const bmc_call& call) const {
  const bool inputs_free = call.inputs == nullptr && !inputs_.empty();
  if (call.outputs == nullptr || outputs_.empty()) return inputs_free ? Clamping::Nothing : Clamping::Inputs;
  return inputs_free || !all_finite(call.outputs, call.rows * outputs_.size()) ? Clamping::Any
                                                                               : Clamping::Visible;
}

int PhasedEngine::log_z(const bmc_call& call, const Job& within, const Examples& examples) const {
  // A kernel declines the means of some networks, which need the plan of a phase that it lacks.
  const int code = solver_of(clamping_of(call)).log_z(call, within, examples);
  return code == BMC_ERROR_CALL ? general_->log_z(call, within, examples) : code;
}

int PhasedEngine::loss(bmc_call call, const Job& within) const {
  // Each row's loss is checked, whether or not it was asked for.
  std::vector<double> values(call.rows);
  std::vector<double> errors(call.rows);
  if (call.values == nullptr) call.values = values.data();
  if (call.values_stderr == nullptr) call.values_stderr = errors.data();

  std::vector<double> weights(call.rows, 1);
  if (call.row_weights != nullptr) weights.assign(call.row_weights, call.row_weights + call.rows);
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;

  bmc_call clamped = call;
  clamped.row_weights = weights.data();
  clamped.means = clamped.correlations = clamped.means_stderr = clamped.correlations_stderr = nullptr;
  clamped.marginals = clamped.marginals_stderr = nullptr;
  if (const int code = log_z(clamped, within); code != BMC_OK) return code;

  bmc_call free = clamped;
  free.seed = derive_seed(call.seed, call.rows);
  free.outputs = nullptr;
  if (network_.objective == Objective::Joint || inputs_.empty()) free.inputs = nullptr;
  if (free.inputs == nullptr && call.param_stride == 0) {
    free.rows = 1;
    free.row_weights = nullptr;
  }
  const std::size_t count = network_.values.size();
  const std::size_t sets = call.param_stride == 0 ? 1 : call.rows;
  struct Result {
    Share share;
    std::size_t rows, stride, width;
    bool is_error;
  };
  const std::array<Result, 7> results{
      {{{free.values, free.rows}, call.rows, 1, 1, false},
       {{free.values_stderr, free.rows}, call.rows, 1, 1, true},
       {{free.total, 1}, 1, 1, 1, false},
       {{free.total_stderr, 1}, 1, 1, 1, true},
       {{free.gradient, (sets * call.param_stride) + count}, sets, call.param_stride, count, false},
       {{free.gradient_stderr, (sets * call.param_stride) + count}, sets, call.param_stride, count, true},
       {{free.input_gradient, free.rows * inputs_.size()},
        call.rows,
        inputs_.size(),
        inputs_.size(),
        false}}};
  if (const int code = log_z(free, within, {call.rows, call.inputs, call.outputs}); code != BMC_OK)
    return code;
  for (const Result& result : results) {
    result.share.merge(
        result.rows, result.stride, result.width,
        result.is_error ? +[](double a, double b) { return std::hypot(a, b); }
                        : +[](double a, double b) { return b - a; });
  }
  for (std::size_t row = 0; row < call.rows; ++row) {
    const double before = call.values[row];
    if (!raise_to(0, call.values[row], call.values_stderr[row])) return BMC_ERROR_DISAGREEMENT;
    if (call.total != nullptr) *call.total += weights[row] * (call.values[row] - before);
  }
  return BMC_OK;
}

}  // namespace bmc
