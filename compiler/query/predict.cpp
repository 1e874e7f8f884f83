#include "compiler/query/predict.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/query/conditioned.hpp"
#include "compiler/query/likeliest.hpp"

namespace bmc {
namespace {

// With no hidden unit, the likeliest outputs are a ground state. Rows that leave the same units free share a
// plan.
learn::Prediction by_ground_states(const Network& network, const Dataset& data, EngineOptions options) {
  std::map<std::vector<bool>, std::vector<std::size_t>> rows_by_free_units;
  for (std::size_t row = 0; row < data.size(); ++row) {
    std::vector<bool> free;
    for (const double value : clamps_of_row(network, data, row, true)) free.push_back(std::isnan(value));
    rows_by_free_units[free].push_back(row);
  }
  const std::vector<UnitId> outputs = network.outputs();
  learn::Prediction prediction{std::vector<double>(data.size() * outputs.size())};
  for (const auto& group : rows_by_free_units) {
    const std::vector<std::size_t>& rows = group.second;
    const StateQueries queries(network, clamps_of_row(network, data, rows[0], true), options);
    if (!queries.exact()) options.on_note = nullptr;  // once is enough
    for (const std::size_t row : rows) {
      const std::vector<double> state =
          queries.least_energy(clamps_of_row(network, data, row, true)).found.state;
      std::ranges::transform(outputs, &prediction.values[row * outputs.size()],
                             [&](UnitId unit) { return state[unit]; });
    }
  }
  return prediction;
}

}  // namespace

learn::Prediction predict(const Network& network, const Dataset& data, bool likeliest,
                          const EngineOptions& options) {
  if (likeliest && std::ranges::count(network.roles, Role::Hidden) == 0)
    return by_ground_states(network, data, options);
  if (options.choice == EngineChoice::Decimation) plan_network(network, options);
  // The inputs are always given, so a joint network's widest phase is not needed.
  Network conditional = network;
  conditional.objective = Objective::Conditional;
  const EngineOptions settled = after_conditioning(options);
  const BuiltEngine built = build_engine(
      conditional, plan_network(conditional, settled), settled,
      {.missing_outputs = likeliest || data.has_known_outputs(), .means = true, .single_row = likeliest});
  if (!likeliest) return learn::chances_of_on(Evaluator(*built.engine, conditional, options.effort()), data);

  LikeliestOutputs search(conditional, *built.engine, settled);
  const std::vector<UnitId> outputs = network.outputs();
  learn::Prediction prediction;
  for (std::size_t row = 0; row < data.size(); ++row) {
    std::vector<double> state = clamps_of_row(network, data, row, true);
    search.complete(state);
    for (const UnitId unit : outputs) prediction.values.push_back(state[unit]);
  }
  return prediction;
}

}  // namespace bmc
