#include <algorithm>
#include <cmath>

#include "runtime/solve/reference/query.hpp"
#include "runtime/solve/sample/fringe.hpp"
#include "runtime/solve/sample/sampler.hpp"

namespace bmc::gibbs {
namespace {

constexpr int kMeasurements = 8;  // sweeps at the final temperature, in a checked run

class RowSampler {
 public:
  RowSampler(const Network& network, Method method, const bmc_call& call, const Job& job,
             const Examples& examples)
      : network_(network),
        examples_(examples),
        job_(job),
        method_(method),
        call_(call),
        inputs_(network.inputs()),
        outputs_(network.outputs()),
        first_correlation_(network.unit_count()),
        first_derivative_(first_correlation_ + network.edges.size()),
        first_field_(first_derivative_ + network.values.size()) {}

  int run() {
    const std::size_t sets = call_.param_stride == 0 ? 1 : call_.rows;
    const auto for_parameters = [&](double* array, const auto& visit) {
      for (std::size_t set = 0; array != nullptr && set < sets; ++set) {
        std::ranges::for_each(std::span(array + (set * call_.param_stride), network_.values.size()), visit);
      }
    };
    for (double* array : {call_.gradient, call_.gradient_stderr})
      for_parameters(array, [](double& entry) { entry = 0; });
    for (std::size_t row = 0; row < call_.rows; ++row) {
      if (const int code = sample_row(row); code != BMC_OK) return code;
    }
    bool finite = std::isfinite(total_.value());
    for_parameters(call_.gradient, [&](double entry) { finite = finite && std::isfinite(entry); });
    if (call_.total != nullptr) *call_.total = total_.value();
    if (call_.total_stderr != nullptr) *call_.total_stderr = total_error_;
    return finite ? BMC_OK : BMC_ERROR_RANGE;
  }

 private:
  [[nodiscard]] std::vector<double> clamps_of(const double* inputs, const double* outputs,
                                              std::size_t row) const {
    std::vector<double> clamps(network_.unit_count(), NAN);
    const auto copy = [&](const double* values, const std::vector<UnitId>& units) {
      for (std::size_t index = 0; values != nullptr && index < units.size(); ++index)
        clamps[units[index]] = values[(row * units.size()) + index];
    };
    copy(inputs, inputs_);
    copy(outputs, outputs_);
    return clamps;
  }

  // The row's own example, and an even spread of the others that have its inputs.
  [[nodiscard]] std::vector<Means> starts_for(std::size_t row, std::size_t most) const {
    const auto inputs_of = [&](const double* inputs, std::size_t index) {
      return std::span(inputs + (index * inputs_.size()), inputs_.size());
    };
    std::vector<Means> starts;
    const std::size_t count = examples_.outputs == nullptr ? 0 : std::min(most, examples_.rows);
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t example = (row + (index * examples_.rows / count)) % examples_.rows;
      if (call_.inputs != nullptr &&
          !std::ranges::equal(inputs_of(call_.inputs, row), inputs_of(examples_.inputs, example)))
        continue;
      const std::vector<double> values = clamps_of(examples_.inputs, examples_.outputs, example);
      Means& start = starts.emplace_back();
      for (const UnitId unit : fringe_->core)
        start.push_back(static_cast<float>(values[unit] == network_.off_value() ? -1 : values[unit]));
    }
    return starts;
  }

  // Appends the derivatives by parameter and then by unit, so that they get error bars of their own.
  [[nodiscard]] std::vector<double> with_derivatives(std::vector<double> moments, const double* params,
                                                     bool of_errors = false) const {
    moments.resize(first_field_ + (call_.input_gradient != nullptr ? network_.unit_count() : 0));
    const auto add = [&](const Weight& weight, double moment, UnitId a, UnitId b) {
      const double factor = of_errors ? std::abs(weight.coefficient) : weight.coefficient;
      if (!weight.fixed())
        moments[first_derivative_ + weight.parameter] += factor * moment / call_.temperature;
      if (call_.input_gradient == nullptr) return;
      const double scaled = weight.value(params) / call_.temperature;
      moments[first_field_ + a] += scaled * (b == kNone ? 1 : moments[b]);
      if (b != kNone) moments[first_field_ + b] += scaled * moments[a];
    };
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit)
      add(network_.biases[unit], moments[unit], unit, kNone);
    for (std::size_t index = 0; index < network_.edges.size(); ++index) {
      const Edge& edge = network_.edges[index];
      add(edge.weight, moments[first_correlation_ + index], edge.a, edge.b);
    }
    return moments;
  }

  // What the states that no chain reached could change.
  [[nodiscard]] std::vector<double> unseen_errors(double chance, std::span<const double> clamps,
                                                  const double* params) const {
    std::vector<double> errors;
    const auto size = [&](UnitId unit) { return fringe_->is_free[unit] ? 1 : std::abs(clamps[unit]); };
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit)
      errors.push_back(fringe_->is_free[unit] && !fringe_->symmetric ? chance : 0);
    for (const Edge& edge : network_.edges) {
      errors.push_back(
          fringe_->is_free[edge.a] || fringe_->is_free[edge.b] ? chance * size(edge.a) * size(edge.b) : 0);
    }
    return with_derivatives(std::move(errors), params, true);
  }

  int sample_row(std::size_t row) {
    const std::vector<double> clamps = clamps_of(call_.inputs, call_.outputs, row);
    const double* params = call_.params + (row * call_.param_stride);
    if (!in_range(network_, clamps, params, call_.temperature)) return BMC_ERROR_RANGE;
    if (!fringe_ || !fringe_->fits(clamps)) fringe_.emplace(network_, clamps, method_.decimate);
    const Reduction reduction(network_, *fringe_, clamps, params, call_.temperature);
    const SpinSystem& core = reduction.core();
    if (core.size() == 0) {
      const std::vector<double> exact = with_derivatives(reduction.recover({}), params);
      record(row, {reduction.log_factor()}, [&](std::size_t index) { return Estimate{exact[index]}; });
      return BMC_OK;
    }

    if (core.too_cold()) return BMC_ERROR_TOO_COLD;
    const int measurements = call_.runs == 1 ? 1 : kMeasurements;
    const auto observe = [&](Population& population) {
      return with_derivatives(reduction.recover(population.measure_moments(measurements)), params);
    };
    const std::size_t samples = call_.samples == 0 ? default_samples(call_.rows) : call_.samples;
    const std::vector<Means> starts = starts_for(row, starts_worth_trying(samples, call_.runs));
    const std::optional<Runs> runs =
        Runs::anneal(core, {derive_seed(call_.seed, row), call_.samples, call_.runs, job_}, method_.schedule,
                     observe, starts, samples);
    if (!runs) return BMC_ERROR_DISAGREEMENT;
    const std::vector<double> unseen = call_.runs == 1 ? std::vector<double>(runs->observed(0).size())
                                                       : unseen_errors(runs->unseen_chance(), clamps, params);
    record(row, {reduction.log_factor() + runs->log_z().value, runs->log_z().error}, [&](std::size_t index) {
      const Estimate estimate =
          runs->average([&](const std::vector<double>& observed) { return observed[index]; });
      return Estimate{estimate.value, std::max(estimate.error, unseen[index])};
    });
    return BMC_OK;
  }

  void record(std::size_t row, Estimate log_z, const std::function<Estimate(std::size_t)>& estimate) {
    const double weight = call_.row_weights != nullptr ? call_.row_weights[row] : 1;
    total_ += weight * log_z.value;
    total_error_ = std::hypot(total_error_, weight * log_z.error);
    const auto write = [&](double* values, double* errors, std::size_t count, const auto& estimate_at) {
      for (std::size_t index = 0; (values != nullptr || errors != nullptr) && index < count; ++index) {
        const Estimate result = estimate_at(index);
        if (values != nullptr) values[(row * count) + index] = result.value;
        if (errors != nullptr) errors[(row * count) + index] = result.error;
      }
    };
    write(call_.values, call_.values_stderr, 1, [&](std::size_t /*index*/) { return log_z; });
    write(call_.means, call_.means_stderr, network_.unit_count(), estimate);
    write(call_.correlations, call_.correlations_stderr, network_.edges.size(),
          [&](std::size_t edge) { return estimate(first_correlation_ + edge); });
    write(call_.input_gradient, nullptr, inputs_.size(), [&](std::size_t input) {
      return Estimate{call_.inputs != nullptr ? weight * estimate(first_field_ + inputs_[input]).value : 0};
    });
    for (std::size_t index = 0;
         (call_.gradient != nullptr || call_.gradient_stderr != nullptr) && index < network_.values.size();
         ++index) {
      const Estimate derivative = estimate(first_derivative_ + index);
      const std::size_t at = (row * call_.param_stride) + index;
      if (call_.gradient != nullptr) call_.gradient[at] += weight * derivative.value;
      if (call_.gradient_stderr != nullptr)
        call_.gradient_stderr[at] = std::hypot(call_.gradient_stderr[at], weight * derivative.error);
    }
  }

  const Network& network_;
  const Examples& examples_;
  const Job& job_;
  Method method_;
  const bmc_call& call_;
  std::vector<UnitId> inputs_;
  std::vector<UnitId> outputs_;
  // What a run observes: the means, and from these places on the rest.
  std::size_t first_correlation_;
  std::size_t first_derivative_;
  std::size_t first_field_;
  std::optional<Fringe> fringe_;
  Compensated total_;
  double total_error_ = 0;
};

}  // namespace

int Sampler::log_z(const bmc_call& call, const Job& job, const Examples& examples) const {
  return RowSampler(network_, method_, call, job, examples).run();
}

}  // namespace bmc::gibbs
