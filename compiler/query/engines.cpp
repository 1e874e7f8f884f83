#include "compiler/query/engines.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "compiler/plan/portfolio.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/memory.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

// Joint states for one row. The first takes about half an hour on one core, and the second weeks.
constexpr double kMostWorkUnasked = 1e12;
constexpr double kMostWorkAsked = 1e15;

// What the process holds besides a kernel's workspace: LLVM, and the network with its plans and step tables.
constexpr double kProcessBytes = 1e8;
constexpr double kBytesForTerm = 400;

constexpr double kLeastBytesForTerm = 130;  // of a network that is only planned

double terms_of(const Network& network) {
  return static_cast<double>(network.unit_count() + network.edges.size());
}

// A budget too small for bmc itself still bounds the workspace.
double memory_for_workspaces(const Network& network, const EngineOptions& options) {
  const double budget = options.max_memory.value_or(allowed_memory() / 2);
  return std::max(budget / 4, budget - kProcessBytes - (kBytesForTerm * terms_of(network)));
}

// Before planning, which takes long on a network that is too large.
void require_room_for(const Network& network, const EngineOptions& options) {
  const double needed =
      (kLeastBytesForTerm * terms_of(network)) + (kBytesForTerm * static_cast<double>(network.unit_count()));
  const double budget = options.max_memory.value_or(allowed_memory());
  if (needed <= std::max(budget, kProcessBytes)) return;
  throw NoAnswer(fmt::format(
      "'{}' itself needs about {}, but {}", network.name, shown_bytes(needed),
      options.max_memory ? fmt::format("the memory budget is {}; raise --max-memory", shown_bytes(budget))
                         : fmt::format("the process may use only {}", shown_bytes(budget))));
}

void require_room_for_sampling(const Network& network, const EngineOptions& options) {
  const std::size_t samples = options.samples == 0 ? gibbs::kDefaultSamples : options.samples;
  const auto needed = [&](std::size_t chains) {
    return gibbs::memory_needed(network.unit_count(), network.edges.size(), chains);
  };
  const double room = std::max(memory_for_workspaces(network, options), kProcessBytes / 4);
  if (needed(samples) <= room) return;
  throw NoAnswer(fmt::format(
      "sampling '{}' with {} chains could need {}, but the memory budget leaves {}; {}raise --max-memory",
      network.name, samples, shown_bytes(needed(samples)), shown_bytes(room),
      needed(1024) <= room ? "lower --samples or " : ""));
}

}  // namespace

double EngineOptions::memory_for_tables(const Network& network) const {
  // The rest is for one row's terms and slots, and for the tables' scratch space.
  const double rest = 2e4 + (100 * terms_of(network));
  return std::max(0.0, (0.97 * memory_for_workspaces(network, *this)) - rest);
}

plan::PlanOptions EngineOptions::planning(const Network& network) const {
  return {.tables_only = choice == EngineChoice::Table,
          .memory = memory_for_tables(network),
          .most_work = may_sample() ? kMostWorkUnasked : kMostWorkAsked,
          .per_row_params = per_row_params,
          .ranks = job.ranks->size()};
}

std::vector<plan::Phase> plan_network(const Network& network, const EngineOptions& options) {
  return plan_network(network, options, options.planning(network));
}

std::vector<plan::Phase> plan_network(const Network& network, const EngineOptions& options,
                                      const plan::PlanOptions& planning) {
  require_room_for(network, options);
  std::vector<plan::Phase> phases = plan::plan_phases(network, planning);
  for (plan::Phase& phase : phases) {
    if (options.choice == EngineChoice::Gibbs) phase.plan.reset();
    if (options.choice != EngineChoice::Decimation || !phase.needed_to_learn || phase.decimatable()) continue;
    throw InputError(fmt::format("'{}' is not decimatable with {}: no rule removes {}; `bmc check` says why",
                                 network.name, phase.name,
                                 listed(phase.core, [&](UnitId unit) { return network.unit_name(unit); })));
  }
  return phases;
}

std::string why_not_exact(const Network& network, const plan::Phase& phase, const EngineOptions& options,
                          double slowdown) {
  if (options.choice == EngineChoice::Gibbs) return "--engine gibbs samples every unit";
  const double most = options.planning(network).most_work / slowdown;
  const std::string start = fmt::format(
      "'{}' is too wide to solve exactly: the best order found has width {}", network.name, phase.width);
  if (phase.width > plan::kWidestSearched)
    return fmt::format("{}, beyond the limit of {}", start, plan::kWidestSearched);
  if (phase.work <= most) {
    return fmt::format("{}, and slicing it into {} of tables would take too long; raise --max-memory", start,
                       shown_bytes(options.memory_for_tables(network)));
  }
  return fmt::format("{} and {:.2g} joint states, beyond the limit of {:.0e}{}", start, phase.work, most,
                     phase.work <= kMostWorkAsked / slowdown ? " unless --engine exact asks for more" : "");
}

void admit_sampling(const Network& network, const std::vector<plan::Phase>& phases,
                    const EngineOptions& options, double slowdown) {
  if (engine_of(phases) == EngineKind::Gibbs && options.may_sample())
    require_room_for_sampling(network, options);
  for (std::size_t index = 0; index < phases.size(); ++index) {
    if (phases[index].plan || repeats_previous(phases, index) || options.choice == EngineChoice::Gibbs)
      continue;
    const std::string why = fmt::format("with {}, {}", phases[index].name,
                                        why_not_exact(network, phases[index], options, slowdown));
    if (!options.may_sample()) throw NoAnswer(why);
    if (options.on_note) options.on_note(why + ". That phase is sampled.");
  }
}

codegen::Kernel make_kernel(const Network& network, const std::vector<plan::Phase>& phases,
                            const EngineOptions& options, codegen::KernelOptions wanted) {
  const double budget = memory_for_workspaces(network, options);
  wanted.planning = options.planning(network);
  wanted.per_row_params = options.per_row_params;
  wanted.rank = options.job.ranks->rank();
  codegen::Kernel kernel(network, phases, std::move(wanted));
  if (static_cast<double>(kernel.workspace_size()) > budget) {
    kernel.across_rows = false;
    kernel.row_by_row = true;
  }
  if (const auto size = static_cast<double>(kernel.workspace_size()); size > budget) {
    throw NoAnswer(
        fmt::format("'{}' needs a workspace of {}, but the memory budget leaves {}; raise --max-memory",
                    network.name, shown_bytes(size), shown_bytes(std::floor(budget))));
  }
  return kernel;
}

BuiltEngine build_engine(const Network& network, const std::vector<plan::Phase>& phases,
                         const EngineOptions& options, Needs needs) {
  admit_sampling(network, phases, options);
  codegen::KernelOptions wanted = codegen::jit_options();
  wanted.missing_outputs = needs.missing_outputs;
  wanted.means = needs.means;
  wanted.single_row = needs.single_row;
  const codegen::Kernel kernel = make_kernel(network, phases, options, wanted);
  BuiltEngine built{kernel.programs.empty() ? nullptr : codegen::jit_compile(kernel), engine_of(phases)};
  if (built.engine) built.engine->job = options.job;
  if (kernel.lacks_any_clamps) built.kind = EngineKind::Gibbs;
  if (!built.exact() && !options.may_sample())
    throw NoAnswer("the tables for missing cells do not fit in memory; raise --max-memory");
  if (!built.exact()) {
    const auto log_z = [exact = built.engine](const bmc_call& call) {
      return exact->try_evaluate(Quantity::LogZ, call);
    };
    built.engine = std::make_shared<gibbs::SamplingEngine>(
        network, options.method(), gibbs::ExactPart{log_z, kernel.coverage(), kernel.workspace_size()});
    built.engine->job = options.job;
  }
  built.engine->most_workspaces =
      static_cast<std::size_t>(memory_for_workspaces(network, options)) / kernel.workspace_size();
  if (kernel.has_wide_tables() && options.on_progress) {
    double tasks = 1;
    for (const lower::Program& program : kernel.programs)
      tasks = std::max(tasks, program.wide ? program.wide->tasks : 0);
    built.engine->on_tasks = [tell = options.on_progress, tasks,
                              done = std::make_shared<std::atomic<std::size_t>>()](std::size_t count) {
      tell(static_cast<double>(*done += count) / tasks);
    };
  }
  return built;
}

}  // namespace bmc
