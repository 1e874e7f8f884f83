#include "runtime/learn/predict.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/model/spelling.hpp"

namespace bmc::learn {
namespace {

double chance_of_on(const Network& network, double mean) {
  return (mean - network.off_value()) / (1 - network.off_value());
}

}  // namespace

std::vector<std::string> chance_names(const Network& network) {
  std::vector<std::string> names;
  for (const UnitId unit : network.outputs()) {
    if (!network.is_categorical(unit)) {
      names.push_back(network.unit_name(unit));
      continue;
    }
    for (std::uint32_t state = 0; state < network.state_counts[unit]; ++state)
      names.push_back(network.unit_name(unit) + ':' + state_label(network, unit, state));
  }
  return names;
}

Prediction chances(const RowEvaluator& evaluator, const Dataset& data) {
  const Network& network = evaluator.network();
  const std::vector<UnitId> outputs = network.outputs();
  std::size_t width = 0;
  for (const UnitId unit : outputs) width += network.is_categorical(unit) ? network.state_counts[unit] : 1;
  const std::vector<std::size_t> starts = network.state_starts();
  Prediction prediction{std::vector<double>(data.size() * width)};
  RowSet all = all_rows(data);
  all.clamp_outputs = data.has_known_outputs();
  std::vector<double> errors(data.size());
  evaluator.for_each_means(data, all, network.values.data(), [&](const RowMeans& row) {
    const std::vector<double> cells = data.cells(row.index);
    double* value = prediction.values.data() + (row.index * width);
    for (std::size_t column = data.format.input_count(); const UnitId unit : outputs) {
      const double cell = cells[column++];
      if (!network.is_categorical(unit)) {
        *value++ = chance_of_on(network, std::isnan(cell) ? row.means[unit] : cell);
        continue;
      }
      for (Literal literal{unit, 0}; literal.state < network.state_counts[unit]; ++literal.state)
        *value++ = std::isnan(cell) ? row.marginals[starts[unit] + literal.state] : value_of(literal, cell);
    }
    errors[row.index] = row.largest_error;
  });
  prediction.largest_error = std::ranges::max(errors);
  return prediction;
}

}  // namespace bmc::learn
