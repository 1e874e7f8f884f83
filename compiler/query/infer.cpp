#include "compiler/query/infer.hpp"

#include <cmath>

namespace bmc {

Inference infer(const Network& network, std::span<const double> clamps, const EngineOptions& options) {
  if (options.choice == EngineChoice::Decimation) plan_network(network, options);
  // Planning for these very clamps can make a network exact that is too wide without them.
  std::vector<bool> clamped;
  std::vector<double> inputs;
  for (const double value : clamps) {
    clamped.push_back(!std::isnan(value));
    if (clamped.back()) inputs.push_back(value);
  }
  const Network conditioned = with_inputs(network, clamped);
  EngineOptions relaxed = options;
  if (options.choice == EngineChoice::Decimation) relaxed.choice = EngineChoice::Exact;
  const BuiltEngine built = build_engine(conditioned, plan_network(conditioned, relaxed), {.means = true});

  Inference result{built.kind, 0, std::vector<double>(network.unit_count()),
                   std::vector<double>(network.edges.size()), std::vector<double>(network.values.size())};
  const Workspace workspace(*built.engine);
  bmc_call call = default_call(network, workspace);
  call.inputs = inputs.data();
  call.values = &result.log_z;
  call.means = result.means.data();
  call.correlations = result.correlations.data();
  call.gradient = result.gradient.data();
  built.engine->evaluate(Quantity::LogZ, call);
  return result;
}

}  // namespace bmc
