#include "compiler/search/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/exact/lane_engine.hpp"
#include "runtime/learn/folds.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/random.hpp"

namespace bmc::search {
namespace {

constexpr std::size_t kFolds = 5;
constexpr std::size_t kMostRows = 50'000;  // distinct ones that each move is fitted to
constexpr double kPriorDeviation = 2.5;    // of a weight, which is a log odds ratio
constexpr double kObservationsOfDistribution = 1e6;

double total_of(const std::vector<double>& weights) {
  return std::reduce(weights.begin(), weights.end());
}

// Weights that add up to about 1 are probabilities, and have no sampling noise to guard against.
bool is_distribution(const Dataset& data) {
  return !data.whole_weights && total_of(data.weights) < 1.5;
}

double observations_of(const Dataset& data, const std::vector<double>& weights) {
  return is_distribution(data) ? kObservationsOfDistribution : total_of(weights);
}

void thin(std::vector<double>& weights, std::uint64_t seed) {
  while (weights.size() - std::ranges::count(weights, 0) > kMostRows &&
         std::reduce(weights.begin(), weights.end()) > kMostRows)
    weights = learn::deal_folds(weights, 2, derive_seed(seed++, 1))[0];
}

}  // namespace

Problem::Problem(Network columns_as_units, const Dataset& all, const Dataset* held_out, std::uint64_t seed)
    : visible(std::move(columns_as_units)),
      data(all),
      validation(held_out != nullptr ? *held_out : all),
      weights(data.weights),
      validation_weights(validation.weights) {
  if (held_out == nullptr && !is_distribution(data)) {
    validation_weights = learn::deal_folds(data.weights, kFolds, seed)[0];
    std::ranges::transform(weights, validation_weights, weights.begin(),
                           [](double whole, double held) { return std::max(0.0, whole - held); });
    if (total_of(weights) == 0 || total_of(validation_weights) == 0)
      throw InputError("there are too few observations to set some aside; give --validation FILE");
  }
  thin(weights, seed);
  thin(validation_weights, seed);
  validation_observations = observations_of(validation, validation_weights);
  describe();
}

std::string Problem::note_of_weights() const {
  if (data.whole_weights) return "";
  return fmt::format("the weights add up to {:.6g}, so they are taken as {}", total_of(data.weights),
                     is_distribution(data) ? "an exact distribution" : "that many observations");
}

void Problem::use_all_rows() {
  weights = data.weights;
  describe();
}

void Problem::describe() {
  observations = observations_of(data, weights);
  l2 = 1 / (kPriorDeviation * kPriorDeviation * observations);
  std::ranges::fill(visible.biases, Weight{});
  const LaneEngine engine(visible, visible.outputs());
  const Evaluator evaluator(engine, visible);
  columns = learn::describe_columns(Likelihood(evaluator, data, weights));
  // As if half an observation had gone the other way.
  for (const UnitId unit : visible.outputs()) {
    if (columns[unit].constant)
      visible.biases[unit].coefficient = ((2 * columns[unit].mean) - 1) * std::log((2 * observations) + 1);
  }
}

}  // namespace bmc::search
