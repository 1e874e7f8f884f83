#include <algorithm>
#include <cmath>

#include "runtime/solve/reference/query.hpp"
#include "runtime/solve/sample/reduction.hpp"
#include "runtime/solve/sample/runs.hpp"
#include "runtime/solve/sample/sampler.hpp"
#include "runtime/support/error.hpp"

namespace bmc::gibbs {
namespace {

constexpr int kMeasurements = 8;  // sweeps at the final temperature, in a checked run

// The product of the literals whose units are known, but for one unit's.
double known_part(const Product& product, std::span<const double> known, UnitId except = kNone) {
  double part = 1;
  for (const Literal literal : product) {
    if (literal.unit != except && !std::isnan(known[literal.unit]))
      part *= value_of(literal, known[literal.unit]);
  }
  return part;
}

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
        reducer_(network, method.decimate),
        state_starts_(network.state_starts()),
        first_correlation_(network.unit_count()),
        first_term_(first_correlation_ + network.edges.size()),
        first_chance_(first_term_ + network.terms.size()),
        first_derivative_(first_chance_ + (network.is_ising() ? 0 : state_starts_.back())),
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
  [[nodiscard]] std::vector<Means> starts_for(const Reduction& reduction, std::size_t row,
                                              std::size_t most) const {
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
      starts.push_back(reduction.spins_of(clamps_of(examples_.inputs, examples_.outputs, example)));
    }
    return starts;
  }

  // Appends the derivatives by parameter and then by unit, so that they get error bars of their own.
  [[nodiscard]] std::vector<double> with_derivatives(std::vector<double> moments,
                                                     std::span<const double> known, const double* params,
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
    for (std::size_t index = 0; index < network_.terms.size(); ++index) {
      const Term& term = network_.terms[index];
      const double rest = moments[first_term_ + index] / call_.temperature;
      if (!term.weight.fixed()) {
        const double part = term.weight.coefficient * known_part(term.literals, known) * rest;
        moments[first_derivative_ + term.weight.parameter] += of_errors ? std::abs(part) : part;
      }
      if (call_.input_gradient == nullptr) continue;
      for (const Literal literal : term.literals) {
        if (literal.bare() && is_input(network_.roles[literal.unit]))
          moments[first_field_ + literal.unit] +=
              term.weight.value(params) * known_part(term.literals, known, literal.unit) * rest;
      }
    }
    return moments;
  }

  // What the states that no chain reached could change.
  [[nodiscard]] std::vector<double> unseen_errors(double chance, const Reduction& reduction,
                                                  const double* params) const {
    const std::span known = reduction.known();
    const auto is_free = [&](UnitId unit) { return std::isnan(known[unit]); };
    const auto size = [&](UnitId unit) { return is_free(unit) ? 1 : std::abs(known[unit]); };
    std::vector<double> errors;
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit)
      errors.push_back(is_free(unit) && !reduction.is_symmetric() ? chance * (network_.state_counts[unit] - 1)
                                                                  : 0);
    for (const Edge& edge : network_.edges)
      errors.push_back(is_free(edge.a) || is_free(edge.b) ? chance * size(edge.a) * size(edge.b) : 0);
    for (const Term& term : network_.terms)
      errors.push_back(std::ranges::any_of(term.literals, is_free, &Literal::unit) ? chance : 0);
    for (UnitId unit = 0; errors.size() < first_derivative_; ++unit)
      errors.insert(errors.end(), network_.state_counts[unit], is_free(unit) ? chance : 0);
    return with_derivatives(std::move(errors), known, params, true);
  }

  int sample_row(std::size_t row) {
    const std::vector<double> clamps = clamps_of(call_.inputs, call_.outputs, row);
    const double* params = call_.params + (row * call_.param_stride);
    if (!in_range(network_, clamps, params, call_.temperature)) return BMC_ERROR_RANGE;
    const auto reduction = reducer_.reduce(clamps, params, call_.temperature);
    const System& core = reduction->core();
    const auto results_of = [&](std::span<const double> core_moments) {
      return with_derivatives(reduction->recover(core_moments), reduction->known(), params);
    };
    if (core.size() == 0) {
      const std::vector<double> exact = results_of({});
      record(row, {reduction->log_factor()}, [&](std::size_t index) { return Estimate{exact[index]}; });
      return BMC_OK;
    }

    if (core.too_cold()) return BMC_ERROR_TOO_COLD;
    const int measurements = call_.runs == 1 ? 1 : kMeasurements;
    const auto observe = [&](Population& population) {
      return results_of(population.measure_moments(measurements));
    };
    const std::size_t samples = call_.samples == 0 ? default_samples(call_.rows) : call_.samples;
    const std::vector<Means> starts = starts_for(*reduction, row, starts_worth_trying(samples, call_.runs));
    const std::optional<Runs> runs =
        Runs::anneal(core, {derive_seed(call_.seed, row), call_.samples, call_.runs, job_}, method_.schedule,
                     observe, starts, samples);
    if (!runs) return BMC_ERROR_DISAGREEMENT;
    const std::vector<double> unseen = call_.runs == 1
                                           ? std::vector<double>(runs->observed(0).size())
                                           : unseen_errors(runs->unseen_chance(), *reduction, params);
    record(row, {reduction->log_factor() + runs->log_z().value, runs->log_z().error}, [&](std::size_t index) {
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
    write(call_.marginals, call_.marginals_stderr, state_starts_.back(), [&](std::size_t at) {
      const UnitId unit = std::ranges::upper_bound(state_starts_, at) - state_starts_.begin() - 1;
      if (network_.is_categorical(unit)) return estimate(first_chance_ + at);
      const Estimate mean = estimate(unit);
      const double gap = 1 - network_.off_value();
      return Estimate{(at == state_starts_[unit] ? 1 - mean.value : mean.value - network_.off_value()) / gap,
                      mean.error / gap};
    });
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
  Reducer reducer_;
  std::vector<std::size_t> state_starts_;
  // What a run observes: the means, and from these places on the rest.
  std::size_t first_correlation_;
  std::size_t first_term_;
  std::size_t first_chance_;
  std::size_t first_derivative_;
  std::size_t first_field_;
  Compensated total_;
  double total_error_ = 0;
};

}  // namespace

int Sampler::log_z(const bmc_call& call, const Job& job, const Examples& examples) const {
  try {
    return RowSampler(network_, method_, call, job, examples).run();
  } catch (const ForbiddenError&) {
    return BMC_ERROR_FORBIDDEN;
  }
}

}  // namespace bmc::gibbs
