#include "compiler/query/infer.hpp"

#include <algorithm>
#include <utility>

#include "compiler/query/conditioned.hpp"

namespace bmc {
namespace {

Quantities room_for(const Network& network) {
  return {0, std::vector<double>(network.unit_count()), std::vector<double>(network.edges.size()),
          std::vector<double>(network.values.size()), std::vector<double>(network.state_starts().back())};
}

// The mean of a term is T times the derivative by its weight. Returns such a parameter for each term in
// several units. One that has none of its own gets a twin of weight 0.
std::vector<std::uint32_t> measure_terms(Network& network) {
  std::vector<std::uint32_t> parameters;
  std::vector<Term> terms;
  for (Term& term : network.terms) {
    if (term.literals.size() > 1) {
      if (!network.is_own(term.weight)) {
        const auto index = static_cast<std::uint32_t>(terms.size());
        terms.push_back({term.literals, network.add_parameter({Parameter::Kind::Term, true, index}, 0)});
        parameters.push_back(terms.back().weight.parameter);
      } else {
        parameters.push_back(term.weight.parameter);
      }
    }
    terms.push_back(std::move(term));
  }
  network.terms = std::move(terms);
  return parameters;
}

// The pairs are measured as edges of weight 0.
Inference derivatives(Network network, std::span<const double> clamps, std::vector<UnitPair> pairs,
                      const EngineOptions& options) {
  for (const auto& [a, b] : pairs) network.edges.push_back({a, b});
  const std::size_t parameter_count = network.values.size();
  const std::vector<std::uint32_t> term_parameters = measure_terms(network);
  const auto prepared = prepare(network,
                                {.means = true,
                                 .single_row = true,
                                 .only_first_phase = true,
                                 .zero_edges = plan::Workload::ZeroEdges::Measured,
                                 .pairs = pairs.size()},
                                options);
  const BuiltEngine& built = prepared->built;
  const std::vector<double> inputs = clamped_values(clamps);
  const Workspace workspace(*built.engine);
  Inference result{room_for(network), built.kind, std::move(pairs)};
  bmc_call call = default_call(network, workspace);
  call.inputs = inputs.data();
  call.seed = options.seed;
  call.samples = options.samples;
  call.values = &result.log_z;
  call.means = result.means.data();
  call.correlations = result.correlations.data();
  call.gradient = result.gradient.data();
  call.marginals = result.marginals.data();
  if (!built.exact()) {
    Quantities& errors = result.errors.emplace(room_for(network));
    call.values_stderr = &errors.log_z;
    call.means_stderr = errors.means.data();
    call.correlations_stderr = errors.correlations.data();
    call.gradient_stderr = errors.gradient.data();
    call.marginals_stderr = errors.marginals.data();
  }
  built.engine->evaluate(Quantity::LogZ, call);
  const auto take_terms = [&](Quantities& own) {
    for (const std::uint32_t parameter : term_parameters)
      own.correlations.push_back(own.gradient[parameter] * network.temperature);
    own.gradient.resize(parameter_count);
  };
  take_terms(result);
  if (result.errors) take_terms(*result.errors);
  return result;
}

}  // namespace

Inference infer(const Network& network, std::span<const double> clamps, const EngineOptions& options,
                std::span<const UnitPair> pairs, bool with_moments) {
  std::vector<UnitPair> others;
  std::ranges::copy_if(pairs, std::back_inserter(others), [&](UnitPair pair) {
    return !std::ranges::binary_search(network.edges, pair, {},
                                       [](const Edge& edge) { return UnitPair(edge.a, edge.b); });
  });
  // First, so that moments which are out of reach are refused before any work is done.
  std::optional<StateQueries> queries;
  if (with_moments) queries.emplace(network, clamps, options, plan::Workload::Asks::Moments);
  EngineOptions told = options;
  if (queries && !queries->exact()) told.on_note = nullptr;
  Inference result = derivatives(conditioned_on(network, clamps), clamps, std::move(others),
                                 after_conditioning(network, told));
  if (!queries) return result;
  result.moments = queries->moments(clamps);
  if (!queries->exact() && !result.errors) {
    result.errors = room_for(network);
    result.errors->correlations.resize(result.correlations.size());
  }
  return result;
}

}  // namespace bmc
