#include "compiler/query/conditioned.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/plan/cost.hpp"
#include "runtime/solve/mirrored.hpp"
#include "runtime/solve/planar/planar_solver.hpp"
#include "runtime/solve/reference/interpreter.hpp"
#include "runtime/solve/reference/pruned_sweep.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

// The network is left with the edges and terms that were planned for, which may lack some of weight 0.
std::shared_ptr<const Prepared> plan_states(Network& network, plan::Workload::Asks asks, double rows,
                                            const EngineOptions& options) {
  auto prepared = prepare(network,
                          {.asks = asks,
                           .only_first_phase = true,
                           .zero_edges = plan::Workload::ZeroEdges::Ignored,
                           .patterns = rows},
                          options);
  if (const auto& pruning = prepared->strategy.pruning) {
    network.edges = pruning->network.edges;
    network.terms = pruning->network.terms;
  }
  return prepared;
}

std::unique_ptr<Solver> interpreter_of(const Network& planned, const Plan& plan,
                                       std::span<const UnitId> sliced,
                                       std::shared_ptr<const SliceSolver> slices, const Prepared& prepared,
                                       const EngineOptions& options) {
  auto exact = std::make_unique<Interpreter>(planned, plan, sliced, prepared.strategy.planning.tables.memory);
  exact->on_progress = options.on_progress;
  if (slices) exact->slices = std::move(slices);
  return exact;
}

// Null if there is only a sweep.
std::unique_ptr<Solver> build_solver(const Network& planned, const Prepared& prepared,
                                     const EngineOptions& options) {
  const plan::Strategy& strategy = prepared.strategy;
  if (const auto& layout = strategy.phases.front().planar)
    return std::make_unique<planar::PlanarSolver>(planned, layout,
                                                  memory_for_workspaces(planned, options.budget()));
  if (!strategy.interpreted && !strategy.contracted)
    return strategy.sweep ? nullptr : std::make_unique<gibbs::Sampler>(planned, options.method());
  const plan::Slicing& slicing =
      strategy.contracted ? strategy.contracted->slicing : strategy.interpreted.value();
  std::unique_ptr<Solver> solver = interpreter_of(
      planned, slicing.plan, slicing.units,
      prepared.contractions ? make_contractor(prepared.contractions) : nullptr, prepared, options);
  if (!strategy.contracted || strategy.contracted->mirrored == kNone) return solver;
  return with_mirror_images(planned, strategy.contracted->mirrored, std::move(solver));
}

}  // namespace

Network conditioned_on(const Network& network, std::span<const double> clamps) {
  std::vector<bool> clamped = free_units(clamps);
  clamped.flip();
  return with_inputs(network, clamped);
}

EngineOptions after_conditioning(const Network& original, EngineOptions options) {
  if (options.choice != EngineChoice::Decimation) return options;
  plan::require_decimatable(original);
  options.choice = EngineChoice::Exact;
  return options;
}

StateQueries::StateQueries(const Network& network, std::span<const double> clamps,
                           const EngineOptions& options, plan::Workload::Asks asks, double rows)
    : network_(conditioned_on(network, clamps)),
      options_(after_conditioning(network, options)),
      prepared_(plan_states(network_, asks, rows, options_)),
      solver_(build_solver(network_, *prepared_, options_)) {}

void StateQueries::require_range(std::span<const double> clamps, double temperature) const {
  if (!in_range(network_, clamps, network_.values.data(), temperature)) throw_if_failed(BMC_ERROR_RANGE);
}

void StateQueries::sample(std::span<const double> clamps, std::size_t count,
                          const Solver::Consume& consume) const {
  require_range(clamps, network_.temperature);
  const double effective = solver_->draw(clamps, count, options_.effort(), consume);
  if (exact() || !options_.on_note) return;
  options_.on_note(
      fmt::format("these states come from Markov chains; the effective sample size is about {:.0f} of {}",
                  effective, count));
}

void StateQueries::require_ranking(std::span<const double> clamps, std::size_t best) const {
  if (!exact()) {
    throw NoAnswer(fmt::format("{} needs an exact solution, but '{}' is sampled; clamp more units, or try {}",
                               option("best"), network_.name, option("engine", "exact")));
  }
  double states = 1;
  for (UnitId unit = 0; unit < clamps.size(); ++unit)
    states = std::min(static_cast<double>(best),
                      states * (std::isnan(clamps[unit]) ? network_.state_counts[unit] : 1));
  // Two lists are held while they are merged.
  const double bytes = 2 * states * static_cast<double>((2 * sizeof(StateWithEnergy)) + clamps.size_bytes());
  if (bytes <= options_.budget().memory) return;
  throw NoAnswer(fmt::format("{:.0f} states of '{}' need {}; lower {} or raise {}", states, network_.name,
                             shown_bytes(bytes), option("best"), option("max_memory")));
}

GroundState StateQueries::ground_state(std::span<const double> clamps) const {
  if (const std::optional<plan::Sweep>& sweep = prepared_->strategy.sweep) {
    try {
      return interpreter_of(network_, sweep->plan, {}, std::make_shared<PrunedSweep>(sweep->most_seconds),
                            *prepared_, options_)
          ->least_energy(clamps, options_.effort());
    } catch (const PrunedSweep::GaveUp&) {
      const plan::Phase& phase = prepared_->strategy.phases.front();
      if (!solver_) {
        throw NoAnswer(fmt::format("with {}, {}; and too many states survive when its tables are pruned",
                                   phase.name, phase.reason));
      }
    }
  }
  return solver_->least_energy(clamps, options_.effort());
}

LeastEnergy StateQueries::least_energy(std::span<const double> clamps, std::size_t best) const {
  require_range(clamps, 1);
  if (best > 0) require_ranking(clamps, best);
  LeastEnergy least{ground_state(clamps)};
  if (best > 0) {
    least.lowest = solver_->lowest_states(clamps, best, options_.effort());
    least.found.state = least.lowest.front().state;
  }
  least.energy = network_.energy(least.found.state.data());
  if (engine() == EngineKind::Planar) {
    least.why_not_counted = "a matching finds only one of them";
  } else if (!least.found.log_count) {
    least.why_not_counted = exact() ? "the weights share no grid, so rounding could make or break a tie"
                                    : "the search does not meet every state";
  }
  return least;
}

MomentsWithErrors StateQueries::moments(std::span<const double> clamps) const {
  require_range(clamps, network_.temperature);
  return solver_->moments(clamps, options_.effort());
}

}  // namespace bmc
