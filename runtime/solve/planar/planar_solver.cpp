#include "runtime/solve/planar/planar_solver.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/solve/planar/row.hpp"
#include "runtime/solve/planar/tasks.hpp"
#include "runtime/solve/reference/query.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/random.hpp"

namespace bmc::planar {
namespace {

constexpr double kMostRowsAtOnce = 64;
constexpr double kBytesForLinkOfRow = 8000;  // of a large row whose numbers had to be doubled in length
constexpr std::size_t kLinksInDraws = std::size_t{1} << 22U;  // of one batch

// One call of the C ABI.
class Call {
 public:
  Call(const Network& network, const bmc_call& call)
      : network_(network),
        call_(call),
        inputs_(network.inputs()),
        outputs_(network.outputs()),
        means(network.unit_count(), call.means != nullptr || call.marginals != nullptr),
        correlations(network.edges.size(), call.correlations != nullptr) {
    for (UnitId unit = 0; call.gradient != nullptr && unit < means.size(); ++unit) {
      if (!network.biases[unit].fixed()) means[unit] = true;
    }
    for (std::size_t index = 0; index < correlations.size(); ++index) {
      const Edge& edge = network.edges[index];
      if (call.gradient != nullptr && !edge.weight.fixed()) correlations[index] = true;
      if (call.input_gradient != nullptr &&
          (is_input(network.roles[edge.a]) || is_input(network.roles[edge.b])))
        means[edge.a] = means[edge.b] = true;
    }
    const auto clear = [](double* numbers, std::size_t count) {
      std::fill_n(numbers, numbers != nullptr ? count : 0, 0);
    };
    for (std::size_t set = 0; set < (call.param_stride == 0 ? 1 : call.rows); ++set) {
      for (double* numbers : {call.gradient, call.gradient_stderr})
        clear(numbers != nullptr ? numbers + (set * call.param_stride) : nullptr, network.values.size());
    }
    clear(call.input_gradient, call.rows * inputs_.size());
    clear(call.values_stderr, call.rows);
    clear(call.total_stderr, 1);
    clear(call.means_stderr, call.rows * means.size());
    clear(call.correlations_stderr, call.rows * correlations.size());
    clear(call.marginals_stderr, call.rows * network.state_starts().back());
  }

  [[nodiscard]] const double* params_of(std::size_t row) const {
    return call_.params + (row * call_.param_stride);
  }

  [[nodiscard]] std::vector<double> clamps_of(std::size_t row) const {
    std::vector<double> clamps(network_.unit_count(), NAN);
    for (const auto& [units, values] : {std::pair(&inputs_, call_.inputs), {&outputs_, call_.outputs}}) {
      for (std::size_t at = 0; values != nullptr && at < units->size(); ++at)
        clamps[(*units)[at]] = values[(row * units->size()) + at];
    }
    return clamps;
  }

  // The rows must come in order.
  void record(std::size_t row, const Averages& found) {
    const double weight = call_.row_weights != nullptr ? call_.row_weights[row] : 1;
    total_ += weight * found.log_z;
    if (call_.values != nullptr) call_.values[row] = found.log_z;
    if (call_.means != nullptr) std::ranges::copy(found.means, call_.means + (row * means.size()));
    if (call_.correlations != nullptr)
      std::ranges::copy(found.correlations, call_.correlations + (row * correlations.size()));
    if (call_.marginals != nullptr)
      record_marginals(found, call_.marginals + (row * network_.state_starts().back()));
    if (call_.gradient != nullptr) add_gradient(found, weight, call_.gradient + (row * call_.param_stride));
    if (call_.input_gradient != nullptr && call_.inputs != nullptr) record_input_gradient(row, found, weight);
  }

  [[nodiscard]] int finish() const {
    if (call_.total != nullptr) *call_.total = total_.value();
    return in_range_ && std::isfinite(total_.value()) ? BMC_OK : BMC_ERROR_RANGE;
  }

 private:
  void record_marginals(const Averages& found, double* marginals) const {
    for (UnitId unit = 0; unit < means.size(); ++unit) {
      if (network_.state_counts[unit] == 0) continue;
      *marginals++ = (1 - found.means[unit]) / (1 - network_.off_value());
      *marginals++ = (found.means[unit] - network_.off_value()) / (1 - network_.off_value());
    }
  }

  void add_to(double& derivative, double energy) {
    in_range_ &= std::isfinite(derivative += energy / call_.temperature);
  }

  void add_gradient(const Averages& found, double row_weight, double* gradient) {
    const auto add = [&](const Weight& weight, double mean) {
      if (!weight.fixed()) add_to(gradient[weight.parameter], row_weight * weight.coefficient * mean);
    };
    for (UnitId unit = 0; unit < means.size(); ++unit) add(network_.biases[unit], found.means[unit]);
    for (std::size_t index = 0; index < correlations.size(); ++index)
      add(network_.edges[index].weight, found.correlations[index]);
  }

  void record_input_gradient(std::size_t row, const Averages& found, double row_weight) {
    const auto add = [&](UnitId unit, const Weight& weight, double mean) {
      if (!is_input(network_.roles[unit])) return;
      const std::size_t column = std::ranges::lower_bound(inputs_, unit) - inputs_.begin();
      add_to(call_.input_gradient[(row * inputs_.size()) + column],
             row_weight * weight.value(params_of(row)) * mean);
    };
    for (const UnitId unit : inputs_) add(unit, network_.biases[unit], 1);
    for (const Edge& edge : network_.edges) {
      add(edge.a, edge.weight, found.means[edge.b]);
      add(edge.b, edge.weight, found.means[edge.a]);
    }
  }

  const Network& network_;
  const bmc_call& call_;
  std::vector<UnitId> inputs_;
  std::vector<UnitId> outputs_;
  Compensated total_;
  bool in_range_ = true;

 public:
  // Those that its results need.
  std::vector<bool> means;
  std::vector<bool> correlations;
};

}  // namespace

int PlanarSolver::log_z(const bmc_call& call, const Job& job, const Examples& /*examples*/) const {
  Call results(network_, call);
  for (std::size_t row = 0; row < call.rows; ++row) {
    if (!in_range(network_, results.clamps_of(row), results.params_of(row), call.temperature))
      return BMC_ERROR_RANGE;
  }
  const auto links = static_cast<double>(network_.edges.size() + network_.unit_count());
  const auto at_once =
      static_cast<std::size_t>(std::clamp(memory_ / (kBytesForLinkOfRow * links), 1.0, kMostRowsAtOnce));
  for (std::size_t first = 0; first < call.rows; first += at_once) {
    std::vector<Averages> found(std::min(at_once, call.rows - first));
    run_tasks(found.size(), [&](std::size_t at) {
      const std::vector<double> clamps = results.clamps_of(first + at);
      found[at] =
          Row(network_, clamps, {results.params_of(first + at), call.temperature, memory_, job}, layout_)
              .averages(results.means, results.correlations);
    });
    for (std::size_t at = 0; at < found.size(); ++at) results.record(first + at, found[at]);
  }
  return results.finish();
}

MomentsWithErrors PlanarSolver::moments(Clamps clamps, const Effort& effort) const {
  Row row(network_, clamps, {network_.values.data(), network_.temperature, memory_, effort.job}, layout_);
  const auto [mean, variance] = row.energy_moments();
  if (!std::isfinite(variance)) throw InputError("the moments of the energy overflow a double");
  return {{{mean, variance}, {row.magnetization(), NAN}}};
}

double PlanarSolver::draw(Clamps clamps, std::size_t count, const Effort& effort,
                          const Consume& consume) const {
  Row row(network_, clamps, {network_.values.data(), network_.temperature, memory_, effort.job}, layout_);
  const std::size_t batch = 1 + (kLinksInDraws / (network_.edges.size() + network_.unit_count()));
  for (std::size_t first = 0; first < count; first += batch) {
    std::vector<std::uint64_t> seeds;
    for (std::size_t at = first; at < std::min(count, first + batch); ++at)
      seeds.push_back(derive_seed(effort.seed, at));
    std::ranges::for_each(row.draw(seeds), consume);
  }
  return static_cast<double>(count);
}

GroundState PlanarSolver::least_energy(Clamps clamps, const Effort& effort) const {
  return {Row(network_, clamps, {network_.values.data(), 0, memory_, effort.job}, layout_).ground_state()};
}

}  // namespace bmc::planar
