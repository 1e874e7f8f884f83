#include "runtime/learn/predict.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::learn {
namespace {

double chance_of_on(const Network& network, double mean) {
  return (mean - network.off_value()) / (1 - network.off_value());
}

}  // namespace

Prediction chances_of_on(const RowEvaluator& evaluator, const Dataset& data) {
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

}  // namespace bmc::learn
