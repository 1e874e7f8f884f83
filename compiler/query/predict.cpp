#include "compiler/query/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/query/conditioned.hpp"
#include "compiler/query/kept.hpp"
#include "compiler/query/likeliest.hpp"
#include "compiler/query/long_job.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

constexpr double kQuickSeconds = 1e-3;

plan::Workload workload_of(std::size_t rows, bool known_outputs, bool likeliest) {
  return {.missing_outputs = likeliest || known_outputs,
          .means = true,
          .single_row = likeliest,
          .zero_edges = plan::Workload::ZeroEdges::Ignored,
          .patterns = static_cast<double>(rows)};
}

// The inputs are always given, so a joint network's widest phase is not needed.
std::optional<Network> conditional_copy(const Network& network) {
  if (network.objective == Objective::Conditional) return std::nullopt;
  Network copy = network;
  copy.objective = Objective::Conditional;
  return copy;
}

auto naming_row(const Network& network, const Dataset& data, std::size_t row, const auto& work) {
  try {
    return work(clamps_of_row(network, data, row, true));
  } catch (const ForbiddenError&) {
    refuse_row(network, data, row, true);
  }
}

// With no hidden unit, the likeliest outputs are a ground state. Rows that leave the same units free share a
// plan.
learn::Prediction by_ground_states(const Network& network, const Dataset& data, EngineOptions options,
                                   RowClock& clock) {
  std::map<std::vector<bool>, std::vector<std::size_t>> rows_by_free_units;
  for (std::size_t row = 0; row < data.size(); ++row)
    rows_by_free_units[free_units(clamps_of_row(network, data, row, true))].push_back(row);
  const std::vector<UnitId> outputs = network.outputs();
  learn::Prediction prediction{std::vector<double>(data.size() * outputs.size())};
  for (const auto& group : rows_by_free_units) {
    const std::vector<std::size_t>& rows = group.second;
    const StateQueries queries = naming_row(network, data, rows[0], [&](const std::vector<double>& clamps) {
      return StateQueries(network, clamps, options, plan::Workload::Asks::GroundState,
                          static_cast<double>(rows.size()));
    });
    if (!queries.exact()) options.on_note = nullptr;  // once is enough
    for (const std::size_t row : rows) {
      clock.start_row();
      const std::vector<double> state = naming_row(
          network, data, row,
          [&](const std::vector<double>& clamps) { return queries.least_energy(clamps).found.state; });
      std::ranges::transform(outputs, &prediction.values[row * outputs.size()],
                             [&](UnitId unit) { return state[unit]; });
    }
  }
  return prediction;
}

}  // namespace

std::vector<std::string> prediction_names(const Network& network, bool likeliest) {
  return likeliest ? network.unit_names(network.outputs()) : learn::chance_names(network);
}

learn::Prediction predict(const Network& network, const Dataset& data, bool likeliest,
                          const EngineOptions& options) {
  EngineOptions settled = after_conditioning(network, options);
  RowClock clock(settled, data.size());
  if (likeliest && !network.has(Role::Hidden)) return by_ground_states(network, data, settled, clock);
  const std::optional<Network> copy = conditional_copy(network);
  const Network& conditional = copy ? *copy : network;
  const auto prepared =
      prepare(conditional, workload_of(data.size(), data.has_known_outputs(), likeliest), settled);
  const Engine& engine = *prepared->built.engine;
  if (!likeliest) {
    learn::Prediction chances = learn::chances(RowEvaluator(engine, conditional, options.effort()), data);
    if (chances.largest_error > 0 && options.on_note)
      options.on_note(
          fmt::format("the largest standard error of these estimates is {:.2g}", chances.largest_error));
    return chances;
  }

  LikeliestOutputs search(conditional, engine, settled);
  const std::vector<UnitId> outputs = network.outputs();
  learn::Prediction prediction;
  for (std::size_t row = 0; row < data.size(); ++row) {
    clock.start_row();
    naming_row(network, data, row, [&](std::vector<double> state) {
      search.complete(state);
      for (const UnitId unit : outputs) prediction.values.push_back(state[unit]);
    });
  }
  return prediction;
}

bool predicts_quickly(const Network& network, std::size_t rows, bool known_outputs,
                      const EngineOptions& options) {
  const std::optional<Network> copy = conditional_copy(network);
  return options.kept != nullptr &&
         options.kept->exact_seconds(copy ? *copy : network, workload_of(rows, known_outputs, false),
                                     options) < kQuickSeconds;
}

}  // namespace bmc
