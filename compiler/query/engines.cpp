#include "compiler/query/engines.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "compiler/plan/cost.hpp"
#include "runtime/data/dataset.hpp"
#include "runtime/solve/phased_engine.hpp"
#include "runtime/solve/planar/planar_solver.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/memory.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

constexpr double kJointStatesInSecond = 1e9;

std::shared_ptr<Engine> compiled_engine(const Network& network, const codegen::Kernel& kernel,
                                        const std::shared_ptr<const Pruning>& pruning, const Ranks* ranks) {
  std::shared_ptr<Engine> engine = codegen::jit_compile(kernel);
  engine->job.ranks = ranks;
  return pruning ? with_pruned_edges(network, pruning, engine) : engine;
}

// Gives each phase to its solver. Many jobs never reach those of the kernel, so it is compiled at its first
// call.
std::shared_ptr<Engine> phased_engine(const Network& network, const plan::Strategy& strategy,
                                      const EngineOptions& options,
                                      const std::shared_ptr<const codegen::Kernel>& kernel) {
  const double memory = memory_for_workspaces(network, options.budget());
  const std::shared_future compiled =
      std::async(std::launch::deferred, [&network, kernel, pruning = strategy.pruning,
                                         ranks = options.job.ranks] {
        return compiled_engine(network, *kernel, pruning, ranks);
      }).share();
  const auto by_kernel = std::make_shared<KernelSolver>(
      [compiled](const bmc_call& call) { return compiled.get()->try_evaluate(Quantity::LogZ, call); },
      kernel->workspace_size());
  std::shared_ptr<const Solver> general = std::make_shared<planar::PlanarSolver>(network, nullptr, memory);
  if (!strategy.exact()) general = std::make_shared<gibbs::Sampler>(network, options.method());
  const auto engine = std::make_shared<PhasedEngine>(network, general);
  engine->assign(kernel->coverage(), by_kernel);
  if (strategy.exact() && strategy.any_clamps)
    engine->assign({false, false, false, true}, by_kernel, kernel->programs.back().work);
  for (const plan::Phase& phase : strategy.phases) {
    if (!phase.planar) continue;
    std::array<bool, 4> own{};
    own.at(static_cast<std::size_t>(phase.clamping)) = true;
    engine->assign(own, std::make_shared<planar::PlanarSolver>(network, phase.planar, memory),
                   kJointStatesInSecond * plan::planar_seconds(network, *phase.planar, {}));
  }
  return engine;
}

}  // namespace

plan::Budget EngineOptions::budget() const {
  const double most = max_memory ? *max_memory : allowed_memory();
  return {choice,
          max_memory.value_or(most / 2),
          most,
          samples,
          job.ranks->size(),
          std::min(plan::Budget{}.patience, goal.seconds.value_or(HUGE_VAL))};
}

plan::Workload workload_of(const Network& network, const Dataset& data) {
  const auto count = [&](std::size_t own) { return sum_over(*data.holders, static_cast<double>(own)); };
  const double incomplete = count(data.size() - data.complete_rows);
  // With no hidden unit, a row's few missing cells are cheaply filled in every way.
  const bool has_hidden = network.has(Role::Hidden);
  return {.missing_outputs = incomplete > 0,
          .rows = count(data.size()),
          .patterns = data.format.input_count() == 0 ? 1 : count(data.row_of_pattern.size()),
          .rows_with_free_outputs = has_hidden ? incomplete : 0,
          .needs_exact = data.holders->size() > 1};  // a sampler needs all rows on every rank
}

plan::Strategy admit(const Network& network, const plan::Workload& workload, const EngineOptions& options) {
  const plan::Budget budget = options.budget();
  plan::Strategy strategy = choose_strategy(network, workload, budget);
  if (const std::optional<std::string> objection = objection_to(network, strategy, budget))
    throw NoAnswer(*objection);
  for (std::size_t index = 0; index < strategy.phases.size(); ++index) {
    const plan::Phase& phase = strategy.phases[index];
    if (options.on_note && !phase.exact() && !repeats_previous(strategy.phases, index) &&
        options.choice != EngineChoice::Gibbs)
      options.on_note(fmt::format("with {}, {}. That phase is sampled.", phase.name, phase.reason));
  }
  if (options.on_estimate) options.on_estimate(strategy.seconds);
  return strategy;
}

codegen::Kernel make_kernel(const Network& network, const plan::Strategy& strategy,
                            const EngineOptions& options, codegen::KernelOptions wanted) {
  const double budget = memory_for_workspaces(network, options.budget());
  wanted.rank = options.job.ranks->rank();
  codegen::Kernel kernel(strategy.planned(network), strategy, std::move(wanted));
  if (static_cast<double>(kernel.workspace_size()) > budget) {
    kernel.across_rows = false;
    kernel.row_by_row = true;
  }
  if (const auto size = static_cast<double>(kernel.workspace_size()); size > budget) {
    throw NoAnswer(fmt::format("'{}' needs a workspace of {}, but the memory budget leaves {}; raise {}",
                               network.name, shown_bytes(size), shown_bytes(std::floor(budget)),
                               option("max_memory")));
  }
  return kernel;
}

BuiltEngine build_engine(const Network& network, const plan::Strategy& strategy,
                         const EngineOptions& options) {
  const auto made = std::make_shared<const codegen::Kernel>(
      make_kernel(network, strategy, options, codegen::jit_options()));
  const codegen::Kernel& kernel = *made;
  BuiltEngine built{strategy.exact() && std::ranges::count(kernel.planar, true) == 0
                        ? compiled_engine(network, kernel, strategy.pruning, options.job.ranks)
                        : phased_engine(network, strategy, options, made),
                    strategy.engine()};
  built.engine->job = options.job;
  built.engine->most_workspaces =
      static_cast<std::size_t>(memory_for_workspaces(network, options.budget())) / kernel.workspace_size();
  if (kernel.has_wide_tables() && options.on_progress) {
    double tasks = 1;
    for (const lower::Program& program : kernel.programs)
      tasks = std::max(tasks, program.wide ? program.wide->contractions.tasks : 0);
    built.engine->on_tasks = [tell = options.on_progress, tasks,
                              done = std::make_shared<std::atomic<std::size_t>>()](std::size_t count) {
      tell(static_cast<double>(*done += count) / tasks);
    };
  }
  return built;
}

}  // namespace bmc
