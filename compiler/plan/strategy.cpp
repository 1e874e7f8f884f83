#include "compiler/plan/strategy.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/plan/cost.hpp"
#include "compiler/plan/planar_option.hpp"
#include "runtime/graph/portfolio.hpp"
#include "runtime/solve/sample/effort.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc::plan {
namespace {

using Asks = Workload::Asks;
using ZeroEdges = Workload::ZeroEdges;

// Joint states for one row of compiled tables. The first takes most of an hour, and the second weeks.
constexpr double kMostWorkUnasked = 1e12;
constexpr double kMostWorkAsked = 1e15;
constexpr double kInterpreterSlowdown = 20;

constexpr double kNotWorthPruning = 1;  // seconds

// Seconds: of whole tables, below which no sweep is tried; of any sweep; and of one that seems hopeless.
constexpr double kWorthSweeping = 3;
constexpr double kLongestSweep = 7200;
constexpr double kSweepForLuck = 0.5;

class Chooser {
 public:
  Chooser(const Network& network, const Workload& workload, const Budget& budget, PlanarOption* planar)
      : network_(network),
        workload_(workload),
        budget_(budget),
        planar_(planar),
        strategy_(plan_exactly(network, workload,
                               {.tables_only = budget.choice == EngineChoice::Table,
                                .for_kernel = !asks_for_states(),
                                .tables = {.memory = memory_for_tables(network, budget)},
                                .most_work = budget.may_sample() ? kMostWorkUnasked : kMostWorkAsked,
                                .ranks = budget.ranks},
                               [&](Phase& phase) { return planar != nullptr && planar->offer(phase); })) {}

  Strategy run() && {
    std::vector<Phase>& phases = strategy_.phases;
    if (asks_for_states() && phases.front().plan && !fit_contractions()) fit_interpreter();
    weigh_planar();
    if (workload_.asks == Asks::GroundState && network_.is_ising() && !phases.front().planar &&
        budget_.choice != EngineChoice::Planar)
      plan_sweep();
    for (std::size_t index = 0; index < phases.size(); ++index) {
      if (budget_.choice == EngineChoice::Gibbs) {
        sample(index, option("engine", "gibbs") + " samples every unit");
      } else if (!phases[index].exact()) {
        sample(index, phases[index].reason.empty() ? why_no_plan(phases[index]) : phases[index].reason);
      }
    }
    if (workload_.pairs > 0 && phases.front().plan && !strategy_.exact())
      sample(0, "the tables for these pairs do not fit in memory; raise " + option("max_memory"));
    if (budget_.choice == EngineChoice::Auto && !workload_.needs_exact) sample_what_is_slow();

    const double passes = strategy_.exact() ? workload_.likely_exact_passes : passes_beside_sampling();
    for (std::size_t index = 0; index < phases.size(); ++index) {
      phases[index].seconds = phases[index].exact() ? exact_cost(index, passes) : sampled_cost(index);
      strategy_.seconds += phases[index].seconds;
    }
    return std::move(strategy_);
  }

 private:
  [[nodiscard]] bool asks_for_states() const { return workload_.asks != Asks::Derivatives; }
  [[nodiscard]] double slowdown() const {
    return workload_.asks == Asks::InterpretedStates ? kInterpreterSlowdown : 1;
  }
  [[nodiscard]] double passes_beside_sampling() const {
    return workload_.quick_passes + workload_.careful_passes;
  }

  bool fit_contractions() {
    Plan plan = strategy_.phases.front().plan.value();
    if (workload_.asks == Asks::InterpretedStates || !is_worth_contracting(plan, rows_of(0))) return false;
    for (Step& step : plan.steps) step.kind = Step::Kind::Table;
    std::optional<WideTables> tables = fit_wide_tables(
        Adjacency(network_), plan, limits_for_states(plan, workload_.asks, strategy_.planning.tables),
        strategy_.planning.most_work, budget_.ranks);
    if (tables) strategy_.contracted = std::make_shared<const WideTables>(std::move(*tables));
    return tables.has_value();
  }

  void fit_interpreter() {
    Phase& phase = strategy_.phases.front();
    strategy_.interpreted =
        slice_until(Adjacency(network_), phase.plan.value(),
                    strategy_.planning.most_work / kInterpreterSlowdown, [&](const Slicing& tried) {
                      return interpreter_fits(tried.plan, strategy_.planning.tables.memory,
                                              workload_.asks != Asks::Moments);
                    });
    if (!strategy_.interpreted) phase.plan.reset();
  }

  // Leaves each phase to its tables or to its layout.
  void weigh_planar() {
    std::vector<Phase>& phases = strategy_.phases;
    for (std::size_t index = 0; index < phases.size(); ++index) {
      Phase& phase = phases[index];
      if (phase.plan) phase.reason.clear();
      if (phase.planar && !phase.plan && workload_.for_library)
        phase.reason = "only the planar engine solves it";
      if (repeats_previous(phases, index)) {
        phase.planar = phases[index - 1].planar;
      } else if (phase.planar && phase.plan &&
                 planar_->yields_to_tables(phase, table_seconds(index), rows_of(index))) {
        phase.planar.reset();
      }
    }
    if (phases.front().planar) {
      strategy_.interpreted.reset();
      strategy_.contracted.reset();
      // The solver gives all means, and tries a row with missing cells itself if nothing else may.
      const bool has_missing_cells = workload_.missing_outputs && workload_.pairs == 0;
      if ((workload_.only_first_phase && !has_missing_cells) ||
          (!strategy_.any_clamps && !budget_.may_sample())) {
        strategy_.needs_any_clamps = false;
        strategy_.any_clamps.reset();
      }
    }
    for (Phase& phase : phases) {
      if (phase.planar && !strategy_.any_clamps) phase.plan.reset();
    }
  }

  // A sweep may give up, so it is no substitute for sampling unless an exact answer was asked for.
  void plan_sweep() {
    Phase& phase = strategy_.phases.front();
    const double whole = phase.plan ? table_seconds(0) : HUGE_VAL;
    if (whole < kWorthSweeping || (!phase.plan && budget_.may_sample())) return;
    const Adjacency adjacency(network_);
    const OrderedGraph free(adjacency, network_.unit_count(), phase.order, &Adjacency::Link::unit);
    std::optional<SweepOrder> order = sweep_order(free.lists());
    if (!order) return;
    for (Vertex& vertex : order->vertices) vertex = phase.order[vertex];
    const double guess = swept_seconds(*order);
    const double most = std::min(whole / 3, guess < kLongestSweep ? kLongestSweep : kSweepForLuck);
    strategy_.sweep = {make_plan(adjacency, order->vertices, std::vector<bool>(network_.unit_count(), true)),
                       std::min(guess, most), most};
    if (phase.plan) return;
    phase.reason = why_no_plan(phase);
    phase.plan = FittedPlan{strategy_.sweep->plan};
  }

  [[nodiscard]] std::string why_no_plan(const Phase& phase) const {
    const double most = strategy_.planning.most_work / slowdown();
    const std::string start = fmt::format(
        "'{}' is too wide to solve exactly: the best order found has width {}", network_.name, phase.width);
    if (phase.width > kWidestSearched)
      return fmt::format("{}, beyond the limit of {}", start, kWidestSearched);
    if (phase.work <= most && !network_.is_ising()) {
      return fmt::format("'{}' has {:.2g} joint states at width {}, whose tables do not fit in {}; raise {}",
                         network_.name, phase.work, phase.width,
                         shown_bytes(strategy_.planning.tables.memory), option("max_memory"));
    }
    if (phase.work <= most) {
      return fmt::format("{}, and slicing it into {} of tables would take too long; raise {}", start,
                         shown_bytes(strategy_.planning.tables.memory), option("max_memory"));
    }
    return fmt::format("{} and {:.2g} joint states, beyond the limit of {:.0e}{}", start, phase.work, most,
                       phase.work <= kMostWorkAsked / slowdown()
                           ? fmt::format(" unless {} asks for more", option("engine", "exact"))
                           : "");
  }

  void sample(std::size_t index, const std::string& reason) {
    std::vector<Phase>& phases = strategy_.phases;
    if (index == 0) {
      strategy_.any_clamps.reset();
      strategy_.interpreted.reset();
      strategy_.contracted.reset();
      strategy_.sweep.reset();
    }
    for (std::size_t same = index; same < phases.size() && (same == index || repeats_previous(phases, same));
         ++same) {
      phases[same].plan.reset();
      phases[same].planar.reset();
      phases[same].reason = reason;
    }
  }

  [[nodiscard]] double rows_of(std::size_t index) const {
    const Clamping clamping = strategy_.phases[index].clamping;
    const double own = clamping == Clamping::Inputs ? workload_.patterns : 1;
    return clamping == Clamping::Visible ? workload_.rows
                                         : own + (index == 0 ? workload_.rows_with_free_outputs : 0);
  }

  // A phase that only the final report needs, or that leaves no unit free, is passed over once.
  [[nodiscard]] bool is_summed_once(std::size_t index) const {
    return !strategy_.phases[index].needed_to_learn || strategy_.phases[index].order.empty();
  }

  [[nodiscard]] double table_seconds(std::size_t index) const {
    if (strategy_.contracted) return contracted_seconds(*strategy_.contracted);
    if (strategy_.interpreted) return interpreted_seconds(*strategy_.interpreted);
    if (strategy_.sweep) return strategy_.sweep->seconds;
    return compiled_seconds(network_, strategy_.phases[index].plan.value());
  }

  [[nodiscard]] double exact_cost(std::size_t index, double passes) const {
    const Phase& phase = strategy_.phases[index];
    return (phase.planar ? planar_->seconds(phase) : table_seconds(index)) * rows_of(index) *
           (is_summed_once(index) ? 1 : passes);
  }

  [[nodiscard]] double sampled_cost(std::size_t index) const {
    if (workload_.asks == Asks::GroundState && network_.is_ising())
      return rows_of(index) * optimised_seconds(network_, budget_);
    // Training changes the weights, which decide this.
    if (!mixes_) mixes_ = workload_.quick_passes == 0 && gibbs::mixes(network_);
    return sampled_seconds(strategy_.phases[index], rows_of(index),
                           is_summed_once(index) ? Workload{} : workload_, budget_, *mixes_);
  }

  // Sampling one phase changes the method of training, and so the passes over the others too.
  void sample_what_is_slow() {
    const std::vector<Phase>& phases = strategy_.phases;
    const double passes = strategy_.exact() ? workload_.most_exact_passes : passes_beside_sampling();
    double as_planned = 0;
    double mixed = 0;
    std::vector<std::size_t> slow;
    for (std::size_t index = 0; index < phases.size(); ++index) {
      if (!phases[index].exact()) continue;
      const double exact = exact_cost(index, passes_beside_sampling());
      const bool is_slow = !phases[index].decimatable() && sampled_cost(index) < exact;
      if (is_slow && !repeats_previous(phases, index)) slow.push_back(index);
      as_planned += exact_cost(index, passes);
      mixed += is_slow ? sampled_cost(index) : exact;
    }
    if (as_planned <= std::max(budget_.patience, mixed)) return;
    for (const std::size_t index : slow) {
      sample(index, fmt::format("'{}' has width {}, so this job could take {} exactly; {} asks for that",
                                network_.name, phases[index].width, shown_time(as_planned),
                                option("engine", "exact")));
    }
  }

  const Network& network_;
  const Workload& workload_;
  const Budget& budget_;
  PlanarOption* planar_;  // null if that solver is not to be tried
  Strategy strategy_;
  mutable std::optional<bool> mixes_;
};

// Each unit that is turned on to measure the edges left out takes one more pass.
Strategy choose_without(const Network& network, const std::vector<bool>& unwanted, Workload workload,
                        const Budget& budget, PlanarOption* planar) {
  const bool measured = workload.zero_edges == ZeroEdges::Measured;
  auto pruning = std::make_shared<const Pruning>(network, unwanted, measured, workload.only_first_phase);
  const auto hubs = static_cast<double>(pruning->passes);
  workload.means = workload.means || measured;
  workload.missing_outputs = workload.missing_outputs || hubs > 0;
  workload.rows_with_free_outputs += hubs * (workload.patterns + workload.rows_with_free_outputs);
  Strategy strategy = Chooser(pruning->network, workload, budget, planar).run();
  // The planar solver measures any pair itself.
  if (!strategy.phases.front().planar) strategy.pruning = std::move(pruning);
  return strategy;
}

}  // namespace

EngineKind Strategy::engine() const {
  return needs_any_clamps && !any_clamps ? EngineKind::Gibbs : engine_of(phases);
}

std::array<bool, 4> Strategy::planar_phases() const {
  std::array<bool, 4> taken{};
  for (const Phase& phase : phases)
    taken.at(static_cast<std::size_t>(phase.clamping)) = phase.planar != nullptr;
  return taken;
}

Strategy plan_exactly(const Network& network, const Workload& workload, PlanOptions planning,
                      const Shortcut& shortcut) {
  planning.per_row_params = workload.per_row_params;
  planning.one_row = workload.single_row;
  Strategy strategy{workload, planning, nullptr, plan_phases(network, planning, shortcut)};
  if (workload.only_first_phase) strategy.phases.resize(1);
  const auto lacks_means = [&](const Phase& phase) {
    return phase.plan && !phase.plan->gives_all_means(network.coding);
  };
  strategy.needs_any_clamps = (workload.missing_outputs && network.has(Role::Output)) ||
                              (workload.means && std::ranges::any_of(strategy.phases, lacks_means));
  if (strategy.needs_any_clamps)
    strategy.any_clamps = plan_for_any_clamps(network, strategy.phases.front(), planning);
  return strategy;
}

Strategy choose_strategy(const Network& network, const Workload& workload, const Budget& budget) {
  // Before planning, which takes long on a network that is too large.
  if (const double needed = bytes_to_plan(network); needed > std::max(budget.most_memory, kProcessBytes)) {
    throw NoAnswer(fmt::format("'{}' itself needs about {}, but the process may use only {}{}", network.name,
                               shown_bytes(needed), shown_bytes(budget.most_memory),
                               budget.memory == budget.most_memory ? "; raise " + option("max_memory") : ""));
  }
  if (budget.choice == EngineChoice::Decimation) require_decimatable(network);
  std::vector<bool> unwanted(network.edges.size() - workload.pairs);
  unwanted.resize(network.edges.size(), true);
  PlanarOption planar(network, workload, budget);
  Strategy best = workload.pairs > 0 ? choose_without(network, unwanted, workload, budget, &planar)
                                     : Chooser(network, workload, budget, &planar).run();

  if (workload.zero_edges != ZeroEdges::MayChange && budget.choice != EngineChoice::Gibbs &&
      budget.choice != EngineChoice::Planar &&
      (!best.exact() || best.seconds > kNotWorthPruning ||
       planar.has_rival_without_zeros(best.phases.front()))) {
    std::transform(network.edges.begin(), network.edges.end(), unwanted.begin(),
                   [&](const Edge& edge) { return is_given_as_zero(network, edge.weight); });
    for (const Term& term : std::span(network.terms).first(network.joint_term_count()))
      unwanted.push_back(is_given_as_zero(network, term.weight));
    if (static_cast<std::size_t>(std::ranges::count(unwanted, true)) > workload.pairs) {
      Strategy pruned = choose_without(network, unwanted, workload, budget, nullptr);
      const Phase& first = best.phases.front();
      if (pruned.exact() && (!best.exact() || pruned.seconds < best.seconds ||
                             (first.planar && workload.asks != Asks::Derivatives &&
                              planar.yields_to_tables(first, pruned.seconds, 1))))
        best = std::move(pruned);
    }
  }
  // A sampler measures any edge at no cost.
  if (!best.exact()) best.pruning = nullptr;
  return best;
}

std::optional<std::string> objection_to(const Network& network, const Strategy& strategy,
                                        const Budget& budget) {
  if (!budget.may_sample()) {
    for (const Phase& phase : strategy.phases) {
      if (!phase.exact()) return fmt::format("with {}, {}", phase.name, phase.reason);
    }
    if (!strategy.exact())
      return "the tables for missing cells do not fit in memory; raise " + option("max_memory");
  }
  if (engine_of(strategy.phases) != EngineKind::Gibbs) return std::nullopt;
  const auto needed = [&](std::size_t chains) {
    return gibbs::memory_needed(network, chains, strategy.workload.asks == Asks::States);
  };
  const double room = memory_for_chains(network, budget);
  if (needed(budget.samples) <= room) return std::nullopt;
  // More memory may also make it exact.
  const Phase& first = strategy.phases.front();
  const bool lacks_memory = !first.exact() && budget.choice != EngineChoice::Gibbs &&
                            first.work <= kMostWorkUnasked && first.width <= kWidestSearched;
  return fmt::format("{}sampling '{}' could need {}, but the memory budget leaves {}; {}raise {}",
                     lacks_memory ? first.reason + ". Instead, " : "", network.name,
                     shown_bytes(needed(budget.samples)), shown_bytes(room),
                     needed(gibbs::kLeastSamples) <= room ? "lower " + option("samples") + " or " : "",
                     option("max_memory"));
}

}  // namespace bmc::plan
