#include "compiler/query/infer.hpp"

#include <algorithm>
#include <cmath>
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
        clamps_(clamps) {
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
    // each pair's first unit on instead.
    for (const auto& [a, b] : pairs) {
      if (!exact) network_.edges.push_back({a, b});
      if (exact && both_free({a, b})) network_.roles[a] = Role::Output;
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

  [[nodiscard]] bmc_call start_call(const Workspace& workspace) const {
    bmc_call call = default_call(network_, workspace);
    call.inputs = inputs_.data();
    call.seed = options_.seed;
    call.samples = options_.samples;
    return call;
  }

  void add_pairs(const Engine& engine, const Workspace& workspace, Inference& result) const {
    const std::vector<UnitId> firsts = network_.outputs();
    const double off = network_.off_value();
    std::vector<double> means_if_on(network_.unit_count());
    UnitId turned_on = kNone;
    for (const auto& [a, b] : result.other_pairs) {
      if (!is_free(a) || !is_free(b)) {
        result.correlations.push_back(result.means[a] * result.means[b]);
        continue;
      }
      if (std::exchange(turned_on, a) != a) {
        std::vector<double> outputs(firsts.size(), NAN);
        outputs[std::ranges::lower_bound(firsts, a) - firsts.begin()] = 1;
        bmc_call call = start_call(workspace);
        call.outputs = outputs.data();
        call.means = means_if_on.data();
        engine.evaluate(Quantity::LogZ, call);
      }
      result.correlations.push_back(((result.means[a] - off) * means_if_on[b]) + (off * result.means[b]));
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
  Inference result = Inferrer(network, clamps, options).run(std::move(others));
  if (!with_moments) return result;
  EngineOptions again = options;
  if (result.errors) again.on_note = nullptr;  // it has been said
  const StateQueries queries(network, clamps, again);
  result.moments = queries.moments(clamps);
  if (!queries.exact() && !result.errors) {
    result.engine = EngineKind::Gibbs;
    result.errors = room_for(network);
    result.errors->correlations.resize(result.correlations.size());
  }
  return result;
}

}  // namespace bmc
