#include "support/kernel_check.hpp"

#include <cmath>
#include <numeric>

#include "support/catch.hpp"
#include "support/enumerate.hpp"

namespace bmc::test {
namespace {

constexpr double kUntouched = 12345;

struct Job {
  std::size_t rows = 0;
  std::size_t stride = 0;
  double temperature = 1;
  bool give_inputs = true;
  bool give_outputs = true;
  std::vector<double> params;
  std::vector<double> inputs;
  std::vector<double> outputs;
  std::vector<double> weights;
};

Job draw_job(const Network& network, Random& random, double scale, std::size_t most_rows) {
  Job job{.rows = 1 + random.below(most_rows),
          .stride = random.chance(0.4) ? network.values.size() + random.below(3) : 0};
  job.temperature = random.uniform(0.5, 2);
  job.give_inputs = network.objective == Objective::Conditional || random.chance(0.7);
  job.give_outputs = random.chance(0.7);
  job.params.resize(std::max(job.rows * job.stride, network.values.size()));
  // Whole multiples of the scale make exact ties, which only the small terms break.
  const bool ties = random.chance(0.3);
  for (double& param : job.params) {
    param = ties && random.chance(0.7) ? scale * (random.chance(0.5) ? 1 : -1)
                                       : random.uniform(-1, 1) * (ties ? 1 : scale);
  }
  const double missing = random.chance(0.5) ? 0 : random.uniform(0, 0.6);

  for (std::size_t row = 0; row < job.rows; ++row) {
    // Most rows are allowed, since one that is not refuses the whole call.
    std::vector<double> state(network.unit_count());
    do {
      for (UnitId unit = 0; unit < state.size(); ++unit) state[unit] = random_value(random, network, unit);
    } while (network.violated(state.data()) != nullptr && random.chance(0.995));
    for (UnitId unit = 0; unit < state.size(); ++unit) {
      if (is_input(network.roles[unit])) job.inputs.push_back(state[unit]);
      if (network.roles[unit] == Role::Output)
        job.outputs.push_back(random.chance(missing) ? NAN : state[unit]);
    }
  }
  if (random.chance(0.7)) {
    for (std::size_t row = 0; row < job.rows; ++row)
      job.weights.push_back(row > 0 && random.chance(0.1) ? 0 : random.uniform(0.1, 2));
  }
  return job;
}

Enumeration enumerate_row(const Network& network, const Job& job, std::size_t row, bool with_inputs,
                          bool with_outputs) {
  std::vector<double> clamps(network.unit_count(), NAN);
  const auto fill = [&](const std::vector<UnitId>& units, const std::vector<double>& values) {
    for (std::size_t index = 0; index < units.size(); ++index)
      clamps[units[index]] = values[(row * units.size()) + index];
  };
  if (with_inputs && job.give_inputs) fill(network.inputs(), job.inputs);
  if (with_outputs && job.give_outputs) fill(network.outputs(), job.outputs);
  return enumerate(network, clamps, job.params.data() + (row * job.stride), job.temperature);
}

// An array that the engine fills, with what it should hold and how far off it may be.
struct Result {
  explicit Result(std::size_t size) : actual(size, kUntouched), expected(size), tolerance(size) {}

  void add(std::size_t first, std::span<const double> values, double factor, double allowed) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      expected[first + index] += factor * values[index];
      tolerance[first + index] += std::abs(factor) * allowed;
    }
  }

  void check(const char* name, const double* given) const {
    if (given == nullptr) return;
    std::size_t index = 0;
    while (index + 1 < actual.size() && std::abs(actual[index] - expected[index]) <= tolerance[index])
      ++index;
    INFO(name << '[' << index << ']');
    REQUIRE_THAT(actual[index], WithinAbs(expected[index], tolerance[index]));
  }

  std::vector<double> actual;
  std::vector<double> expected;
  std::vector<double> tolerance;
};

// Full of NaNs, off a cache line, and between canaries, since no sanitizer sees into generated code.
class GuardedWorkspace {
 public:
  explicit GuardedWorkspace(std::size_t size) : bytes_(size + (2 * kMargin), kCanary) {
    // This start loses the most to alignment that one from malloc can.
    while (reinterpret_cast<std::uintptr_t>(data()) % kCacheLine != 16) ++start_;
    std::fill_n(data(), size, -1);
    end_ = start_ + size;
  }

  [[nodiscard]] char* data() { return bytes_.data() + start_; }

  [[nodiscard]] bool canaries_live() const {
    return bytes_.find_first_not_of(kCanary) >= start_ &&
           bytes_.find_first_not_of(kCanary, end_) == std::string::npos;
  }

 private:
  static constexpr char kCanary = 0x5A;
  static constexpr std::size_t kMargin = 4096;
  static constexpr std::size_t kCacheLine = 64;

  std::string bytes_;
  std::size_t start_ = kMargin;
  std::size_t end_ = 0;
};

void check_quantity(const Engine& engine, const Network& network, const Job& job, Quantity quantity,
                    Random& random) {
  const bool loss = quantity == Quantity::Loss;
  const std::size_t inputs = network.inputs().size();
  Result values(job.rows);
  Result total(1);
  Result gradient(job.params.size());
  Result input_gradient(job.inputs.size());
  Result means(job.rows * network.unit_count());
  Result correlations(job.rows * network.edges.size());
  Result marginals(job.rows * network.state_starts().back());
  int code = BMC_OK;

  const double weight_sum = job.weights.empty() ? static_cast<double>(job.rows)
                                                : std::reduce(job.weights.begin(), job.weights.end());
  for (std::size_t row = 0; row < job.rows; ++row) {
    const double weight = (job.weights.empty() ? 1 : job.weights[row]) / (loss ? weight_sum : 1);
    const auto add = [&](const Enumeration& exact, double sign, bool inputs_clamped) {
      if (exact.states.empty()) code = BMC_ERROR_FORBIDDEN;
      values.add(row, {&exact.log_z, 1}, sign, exact.log_z_tolerance());
      total.add(0, {&exact.log_z, 1}, sign * weight, exact.log_z_tolerance());
      // A derivative is a few moments, each times a coefficient, an input or a weight, over T.
      gradient.add(row * job.stride, exact.gradient, sign * weight, 10 * exact.moment_tolerance());
      if (inputs_clamped)
        input_gradient.add(row * inputs, exact.input_gradient, sign * weight,
                           exact.size * exact.moment_tolerance());
      means.add(row * exact.means.size(), exact.means, 1, exact.moment_tolerance());
      marginals.add(row * exact.marginals.size(), exact.marginals, 1, exact.moment_tolerance());
      correlations.add(row * exact.correlations.size(), exact.correlations, 1, exact.moment_tolerance());
    };
    add(enumerate_row(network, job, row, true, true), loss ? -1 : 1, job.give_inputs);
    const bool conditional = network.objective == Objective::Conditional;
    if (loss) add(enumerate_row(network, job, row, conditional, false), 1, conditional);
    for (std::size_t padding = network.values.size(); padding < job.stride; ++padding)
      gradient.expected[(row * job.stride) + padding] = kUntouched;
  }

  const auto sometimes = [&](Result& result) {
    return !result.actual.empty() && random.chance(0.75) ? result.actual.data() : nullptr;
  };
  GuardedWorkspace workspace(engine.workspace_size());
  const bmc_call call{.size = sizeof(bmc_call),
                      .params = job.params.data(),
                      .param_stride = job.stride,
                      .temperature = job.temperature,
                      .rows = job.rows,
                      .inputs = job.give_inputs ? job.inputs.data() : nullptr,
                      .outputs = job.give_outputs ? job.outputs.data() : nullptr,
                      .row_weights = job.weights.empty() ? nullptr : job.weights.data(),
                      .workspace = workspace.data(),
                      .values = sometimes(values),
                      .total = sometimes(total),
                      .gradient = sometimes(gradient),
                      .input_gradient = sometimes(input_gradient),
                      .means = loss ? nullptr : sometimes(means),
                      .correlations = loss ? nullptr : sometimes(correlations),
                      .marginals = loss ? nullptr : sometimes(marginals)};
  CAPTURE(loss, job.rows, job.stride, job.give_inputs, job.give_outputs);
  REQUIRE(engine.try_evaluate(quantity, call) == code);
  REQUIRE(workspace.canaries_live());
  if (code != BMC_OK) return;
  values.check("values", call.values);
  total.check("total", call.total);
  gradient.check("gradient", call.gradient);
  input_gradient.check("input_gradient", call.input_gradient);
  means.check("means", call.means);
  marginals.check("marginals", call.marginals);
  correlations.check("correlations", call.correlations);
}

}  // namespace

void check_random_call(const Engine& engine, const Network& network, Random& random, double scale,
                       std::size_t most_rows) {
  CAPTURE(scale);
  Job job = draw_job(network, random, scale, most_rows);
  check_quantity(engine, network, job, Quantity::Loss, random);
  for (double& weight : job.weights) weight *= random.chance(0.3) ? -1 : 1;
  check_quantity(engine, network, job, Quantity::LogZ, random);
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  REQUIRE(a.size() == b.size());
  double largest = 0;
  for (std::size_t at = 0; at < a.size(); ++at)
    largest = std::isnan(a[at] - b[at]) ? HUGE_VAL : std::max(largest, std::abs(a[at] - b[at]));
  return largest;
}

}  // namespace bmc::test
