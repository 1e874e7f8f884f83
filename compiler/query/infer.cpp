#include "compiler/query/infer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "compiler/query/conditioned.hpp"

namespace bmc {
namespace {

Quantities room_for(const Network& network) {
  return {0, std::vector<double>(network.unit_count()), std::vector<double>(network.edges.size()),
          std::vector<double>(network.values.size())};
}

class Inferrer {
 public:
  Inferrer(const Network& network, std::span<const double> clamps, const EngineOptions& options)
      : network_(conditioned_on(network, clamps, options)),
        options_(after_conditioning(options)),
        clamps_(clamps),
        pairs_at_(network.unit_count()) {
    std::ranges::copy_if(clamps, std::back_inserter(inputs_),
                         [](double value) { return !std::isnan(value); });
  }

  Inference run(std::vector<UnitPair> pairs) {
    plan::PlanOptions planning = options_.planning(network_);
    planning.one_row = true;
    std::vector<plan::Phase> phases = plan_network(network_, options_, planning);
    const auto both_free = [&](UnitPair pair) { return is_free(pair.first) && is_free(pair.second); };
    if (std::ranges::any_of(pairs, both_free) && options_.may_sample() &&
        !plan::plan_for_any_clamps(network_, phases.front(), options_.planning(network_))) {
      phases.front().plan.reset();
    }
    const bool exact = phases.front().plan.has_value();
    // A sampler sees any pair as an edge of weight 0. An exact engine would be widened by that, so it turns
    // one unit of each pair on instead.
    for (const auto& [a, b] : pairs) {
      if (!exact) network_.edges.push_back({a, b});
      ++pairs_at_[a];
      ++pairs_at_[b];
    }
    for (const UnitPair& pair : pairs) {
      if (exact && both_free(pair)) network_.roles[hub_of(pair)] = Role::Output;
    }
    phases.resize(1);
    const BuiltEngine built = build_engine(network_, phases, options_,
                                           {.missing_outputs = true, .means = true, .single_row = true});
    const Workspace workspace(*built.engine);
    Inference result{room_for(network_), built.kind, std::move(pairs)};
    bmc_call call = start_call(workspace);
    call.values = &result.log_z;
    call.means = result.means.data();
    call.correlations = result.correlations.data();
    call.gradient = result.gradient.data();
    if (!built.exact()) {
      Quantities& errors = result.errors.emplace(room_for(network_));
      call.values_stderr = &errors.log_z;
      call.means_stderr = errors.means.data();
      call.correlations_stderr = errors.correlations.data();
      call.gradient_stderr = errors.gradient.data();
    }
    built.engine->evaluate(Quantity::LogZ, call);
    if (exact) add_pairs(*built.engine, workspace, result);
    return result;
  }

 private:
  [[nodiscard]] bool is_free(UnitId unit) const { return std::isnan(clamps_[unit]); }

  // One call serves all the pairs of the unit that it turns on, so that is the one with more of them.
  [[nodiscard]] UnitId hub_of(UnitPair pair) const {
    return pairs_at_[pair.second] > pairs_at_[pair.first] ? pair.second : pair.first;
  }

  [[nodiscard]] bmc_call start_call(const Workspace& workspace) const {
    bmc_call call = default_call(network_, workspace);
    call.inputs = inputs_.data();
    call.seed = options_.seed;
    call.samples = options_.samples;
    return call;
  }

  void add_pairs(const Engine& engine, const Workspace& workspace, Inference& result) const {
    const std::vector<UnitId> hubs = network_.outputs();
    const double off = network_.off_value();
    std::vector<double> means_if_on(network_.unit_count());
    UnitId turned_on = kNone;
    const std::vector<UnitPair>& pairs = result.other_pairs;
    std::vector<std::size_t> order(pairs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) { return hub_of(pairs[index]); });
    result.correlations.resize(network_.edges.size() + pairs.size());
    for (const std::size_t index : order) {
      const UnitId a = hub_of(pairs[index]);
      const UnitId b = a == pairs[index].first ? pairs[index].second : pairs[index].first;
      double& correlation = result.correlations[network_.edges.size() + index];
      if (!is_free(a) || !is_free(b)) {
        correlation = result.means[a] * result.means[b];
        continue;
      }
      if (std::exchange(turned_on, a) != a) {
        std::vector<double> outputs(hubs.size(), NAN);
        outputs[std::ranges::lower_bound(hubs, a) - hubs.begin()] = 1;
        bmc_call call = start_call(workspace);
        call.outputs = outputs.data();
        call.means = means_if_on.data();
        engine.evaluate(Quantity::LogZ, call);
      }
      correlation = ((result.means[a] - off) * means_if_on[b]) + (off * result.means[b]);
    }
    // Only a pair with a clamped unit gets here from a sampler.
    for (std::size_t index = 0; result.errors && index < result.other_pairs.size(); ++index) {
      const auto [a, b] = result.other_pairs[index];
      const std::vector<double>& errors = result.errors->means;
      result.errors->correlations.push_back(std::abs(result.means[a] * errors[b]) +
                                            std::abs(errors[a] * result.means[b]));
    }
  }

  Network network_;
  EngineOptions options_;
  std::span<const double> clamps_;
  std::vector<std::size_t> pairs_at_;
  std::vector<double> inputs_;
};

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
  if (with_moments) queries.emplace(network, clamps, options, StateQueries::Asked::Moments);
  EngineOptions told = options;
  if (queries && !queries->exact()) told.on_note = nullptr;
  Inference result = Inferrer(network, clamps, told).run(std::move(others));
  if (!queries) return result;
  result.moments = queries->moments(clamps);
  if (!queries->exact() && !result.errors) {
    result.errors = room_for(network);
    result.errors->correlations.resize(result.correlations.size());
  }
  return result;
}

}  // namespace bmc
