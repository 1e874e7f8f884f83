#include "runtime/learn/predict.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "runtime/support/error.hpp"

namespace bmc::learn {
namespace {

constexpr std::size_t kMostOpenCells = 50'000'000;  // over all waiting branches of one search

double chance_of_on(const Network& network, double mean) {
  return (mean - network.off_value()) / (1 - network.off_value());
}

// Some outputs decided. No way to decide the rest is likelier than the bound.
struct Branch {
  double log_bound = 0;
  std::vector<double> outputs;
  bool operator<(const Branch& other) const { return log_bound < other.log_bound; }
};

}  // namespace

Prediction chances_of_on(const Evaluator& evaluator, const Dataset& data) {
  const Network& network = evaluator.network();
  const std::vector<UnitId> outputs = network.outputs();
  Prediction prediction{std::vector<double>(data.size() * outputs.size())};
  RowSet all = all_rows(data);
  all.clamp_outputs = data.has_known_outputs();
  std::vector<double> errors(data.size());
  evaluator.for_each_means(data, all, network.values.data(), [&](const RowMeans& row) {
    double* chances = prediction.values.data() + (row.index * outputs.size());
    data.format.unpack_outputs(data.row(row.index), chances);
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      chances[output] =
          chance_of_on(network, std::isnan(chances[output]) ? row.means[outputs[output]] : chances[output]);
    }
    errors[row.index] = row.largest_error / (1 - network.off_value());
  });
  prediction.largest_error = std::ranges::max(errors);
  return prediction;
}

void complete_likeliest(const Engine& engine, const Network& network, const double* inputs,
                        std::span<double> outputs, const gibbs::Effort& effort) {
  const std::vector<UnitId> units = network.outputs();
  const Workspace workspace(engine);
  std::vector<double> means(network.unit_count());
  double log_z = 0;
  bmc_call call = default_call(network, workspace);
  call.inputs = inputs;
  call.seed = effort.seed;
  call.samples = effort.samples;
  call.values = &log_z;
  call.means = means.data();

  std::priority_queue<Branch> open;
  open.push({INFINITY, {outputs.begin(), outputs.end()}});
  while (std::ranges::any_of(open.top().outputs, [](double value) { return std::isnan(value); })) {
    Branch branch = open.top();
    open.pop();
    call.outputs = branch.outputs.data();
    engine.evaluate(Quantity::LogZ, call);
    // Deciding the most doubtful output lowers both bounds the most.
    const auto certainty = [&](std::size_t at) {
      return std::isnan(branch.outputs[at]) ? std::abs(chance_of_on(network, means[units[at]]) - 0.5) : 1;
    };
    std::size_t next = 0;
    for (std::size_t at = 1; at < units.size(); ++at) next = certainty(at) < certainty(next) ? at : next;
    const double chance = chance_of_on(network, means[units[next]]);
    for (const bool on : {false, true}) {
      branch.outputs[next] = on ? 1 : network.off_value();
      open.push({log_z + std::log(on ? chance : 1 - chance), branch.outputs});
    }
    if (open.size() * (outputs.size() + 8) > kMostOpenCells) {
      throw NoAnswer(
          "too many states of the outputs are about as likely for --map to find the likeliest with hidden "
          "units summed out; "
          "`bmc map` gives the likeliest state of all units");
    }
  }
  std::ranges::copy(open.top().outputs, outputs.begin());
}

}  // namespace bmc::learn
