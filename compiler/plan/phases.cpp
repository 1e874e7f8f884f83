#include "compiler/plan/phases.hpp"

#include <algorithm>
#include <bit>

#include "runtime/graph/decimate.hpp"
#include "runtime/graph/portfolio.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/text.hpp"

namespace bmc::plan {
namespace {

// A lone row leaves the other lanes of narrow tables empty, so it takes wide ones sooner.
constexpr std::uint32_t kWidestForOneRow = 7;
constexpr std::uint32_t kWiderInCache = 4;
// Tables of potentials store no joint states, and the lanes of wide tables hold few states of a large unit.
constexpr std::uint32_t kWiderForPotentials = 4;
constexpr double kMostNarrowWork = 1e9;
constexpr double kMostEntriesInSlots = 5e8;
// For one row: an extended value and a probability, and for a result also its part of the step tables.
constexpr double kBytesForPotentialEntry = 32;
constexpr double kBytesForResultEntry = 80;
constexpr double kWorkWorthWideCode = 1e4;  // joint states; less is done before LLVM would be

bool clamps(Clamping clamping, Role role) {
  return clamping == Clamping::Visible ? role != Role::Hidden
                                       : clamping == Clamping::Inputs && is_input(role);
}

std::string_view name_of(Clamping clamping, const Network& network) {
  const bool has_inputs = std::ranges::any_of(network.roles, is_input);
  if (clamping == Clamping::Visible) return has_inputs ? "inputs and outputs clamped" : "outputs clamped";
  return clamping == Clamping::Inputs && (has_inputs || network.objective == Objective::Joint)
             ? "inputs clamped"
             : "nothing clamped";
}

// The free units as vertices, with the bias after them.
struct PhaseGraph {
  std::vector<UnitId> units;
  std::vector<bool> has_field;  // for each unit of the network
  Graph graph;
  std::vector<bool> pinned;  // for each vertex, whether it needs a table
};

void add_potentials(PhaseGraph& phase, std::span<const Potential> potentials,
                    std::span<const Vertex> vertex_of) {
  phase.pinned.resize(phase.units.size());
  for (const Potential& potential :
       with_free_units(potentials, [&](UnitId unit) { return vertex_of[unit] != kNone; })) {
    for (const UnitId unit : potential.units) {
      phase.has_field[unit] = true;
      if (!potential.is_field()) phase.pinned[vertex_of[unit]] = true;
      for (const UnitId other : potential.units) {
        if (other != unit) phase.graph[vertex_of[unit]].push_back(vertex_of[other]);
      }
    }
  }
}

PhaseGraph graph_of(const Network& network, const Adjacency& adjacency, Clamping clamping) {
  PhaseGraph phase{.has_field = std::vector<bool>(network.unit_count())};
  std::vector<Vertex> vertex_of(network.unit_count(), kNone);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (clamps(clamping, network.roles[unit])) continue;
    vertex_of[unit] = phase.units.size();
    phase.units.push_back(unit);
  }
  const auto bias = static_cast<Vertex>(phase.units.size());
  phase.graph.resize(bias + 1);
  add_potentials(phase, adjacency.potentials, vertex_of);
  for (const UnitId unit : phase.units) {
    std::vector<Vertex>& list = phase.graph[vertex_of[unit]];
    for (const Adjacency::Link& link : adjacency[unit]) {
      if (vertex_of[link.unit] != kNone) list.push_back(vertex_of[link.unit]);
    }
    // Recoding 0/1 units to +-1 turns each edge into fields on both its ends.
    const bool edges_make_field =
        list.size() < adjacency[unit].size() || (network.coding == Coding::Binary && !list.empty());
    if (phase.has_field[unit]) {
      std::ranges::sort(list);
      list.erase(std::ranges::unique(list).begin(), list.end());
    } else if (!edges_make_field && network.biases[unit].absent()) {
      continue;
    }
    phase.has_field[unit] = true;
    list.push_back(bias);
    phase.graph[bias].push_back(vertex_of[unit]);
  }
  return phase;
}

// The order of a phase with fewer clamps, restricted to this core. Clamping never makes an order wider.
std::vector<Vertex> borrow_order(const Phase& freer, const std::vector<UnitId>& core) {
  std::vector<Vertex> order;
  for (const UnitId unit : freer.order) {
    const auto found = std::ranges::lower_bound(core, unit);
    if (found != core.end() && *found == unit) order.push_back(found - core.begin());
  }
  return order;
}

void count_entries(FittedPlan& plan, const Adjacency& adjacency) {
  if (!plan.has_potential_tables()) return;
  const ContractionTree tree = contraction_tree(adjacency, plan);
  for (const Tensor& tensor : tree.tensors)
    (tensor.potential != kNone ? plan.potential_entries : plan.result_entries) +=
        tree.entries(tensor.indices);
}

// Whether to take a row in each lane, memory aside.
bool prefers_narrow(const Plan& plan, const PlanOptions& options, bool lone) {
  std::uint32_t widest =
      lone && plan.work() > kWorkWorthWideCode ? kWidestForOneRow : options.widest_across_rows;
  if (plan.has_potential_tables() && options.widest_across_rows > 0) {
    if (std::ranges::max(plan.steps, {}, &Step::states).states > kLineLanes && plan.work() < kMostNarrowWork)
      return true;
    widest += kWiderForPotentials;
  }
  // A few wider steps are quicker across rows too, while all their tables stay in the cache.
  return plan.width_in_bits() <= widest || (!lone && plan.work() <= step_work(widest + kWiderInCache));
}

std::optional<FittedPlan> fit(const Adjacency& adjacency, Plan plan, const PlanOptions& options, bool lone,
                              std::size_t ranks) {
  if (options.tables_only) {
    for (Step& step : plan.steps) step.kind = Step::Kind::Table;
  }
  FittedPlan fitted{std::move(plan)};

  if (!options.for_kernel || !fitted.uses(Step::Kind::Table)) return fitted;
  count_entries(fitted, adjacency);
  if (prefers_narrow(fitted, options, lone) && fitted.table_bytes() <= options.tables.memory &&
      fitted.potential_entries + fitted.result_entries < kMostEntriesInSlots)
    return fitted;
  // A kernel keeps its potentials whole.
  ContractionLimits limits = options.tables;
  limits.memory -= kBytesForPotentialEntry * fitted.potential_entries;
  if (limits.memory < 0 || fitted.potential_entries > kMostEntriesInSlots) return std::nullopt;

  // Slices come in powers of two, so other numbers of ranks need more of them to share them evenly.
  const std::size_t least_slices = std::has_single_bit(ranks) ? ranks : 2 * ranks;
  fitted.wide = fit_wide_tables(adjacency, fitted, limits, options.most_work, least_slices);
  if (!fitted.wide) return std::nullopt;
  fitted.wide->across_ranks = ranks > 1 && fitted.wide->slices() > 1;
  return fitted;
}

Phase plan_phase(const Network& network, const Adjacency& adjacency, Clamping clamping, const Phase* freer,
                 const PlanOptions& options, const Shortcut& shortcut) {
  PhaseGraph free = graph_of(network, adjacency, clamping);
  Decimation decimation = decimate(std::move(free.graph), std::move(free.pinned));
  Phase phase{.clamping = clamping};
  for (const Vertex vertex : decimation.order) phase.order.push_back(free.units[vertex]);
  for (const Vertex vertex : decimation.core) phase.core.push_back(free.units[vertex]);

  std::vector<std::uint8_t> states(phase.core.size());
  std::ranges::transform(phase.core, states.begin(), [&](UnitId unit) { return network.state_counts[unit]; });
  const bool spared = shortcut && shortcut(phase);
  const Order rest =
      spared ? by_frontier(decimation.core_graph, 0)
             : best_order(decimation.core_graph, states,
                          freer != nullptr ? std::optional(borrow_order(*freer, phase.core)) : std::nullopt);
  for (const Vertex vertex : rest.vertices) phase.order.push_back(phase.core[vertex]);
  phase.width = rest.width;
  phase.core_graph = std::move(decimation.core_graph);
  phase.core_touches_bias = std::move(decimation.touches_bias);
  phase.work = rest.work;
  if (spared || rest.width > kWidestSearched) return phase;

  Plan plan = make_plan(adjacency, phase.order, free.has_field);
  phase.width = plan.width();
  phase.work = plan.work();
  const bool lone =
      options.one_row || (!options.per_row_params && phase.order.size() == network.unit_count());
  phase.plan = fit(adjacency, std::move(plan), options, lone, lone && freer == nullptr ? options.ranks : 1);
  return phase;
}

}  // namespace

double FittedPlan::table_bytes() const {
  const double for_potentials = kBytesForPotentialEntry * potential_entries;
  if (wide) return static_cast<double>(wide->bytes()) + for_potentials;
  if (potential_entries > 0) return for_potentials + (kBytesForResultEntry * result_entries);
  constexpr double kBytesForState = 2 * 8 * sizeof(double);  // a value and its error, in up to eight lanes
  double states = 0;
  for (std::size_t step = 0; step < steps.size(); ++step)
    states += steps[step].kind == Step::Kind::Table ? joint_states(step) : 0;
  return kBytesForState * states;
}

bool FittedPlan::gives_all_means(Coding coding) const {
  if (wide && wide->mirrored != kNone) return true;
  const Plan& run = wide ? wide->slicing.plan : *this;
  const std::vector<bool> symmetric = symmetric_steps(run, coding);
  for (std::size_t index = 0; index < run.steps.size(); ++index) {
    if (run.steps[index].kind == Step::Kind::Star && !symmetric[index]) return false;
  }
  return true;
}

std::vector<bool> symmetric_steps(const Plan& plan, Coding coding) {
  std::vector<bool> symmetric(plan.steps.size());
  for (std::size_t index = plan.steps.size(); index-- > 0;) {
    const std::uint32_t parent = plan.parent(index);
    symmetric[index] =
        parent == kNone ? coding == Coding::Bipolar && !plan.steps[index].has_field : symmetric[parent];
  }
  return symmetric;
}

EngineKind Phase::engine() const {
  if (planar) return EngineKind::Planar;
  if (!plan) return EngineKind::Gibbs;
  return plan->uses(Step::Kind::Table) ? EngineKind::Table : EngineKind::Decimation;
}

std::vector<Phase> plan_phases(const Network& network, const PlanOptions& options, const Shortcut& shortcut) {
  const Adjacency adjacency(network);
  const bool joint = network.objective == Objective::Joint;
  std::vector<Phase> phases;
  for (const Clamping clamping : {Clamping::Nothing, Clamping::Inputs, Clamping::Visible}) {
    if (clamping == Clamping::Nothing && !joint) continue;
    const Phase* freer = phases.empty() ? nullptr : &phases.back();
    const bool same_clamps = freer != nullptr && std::ranges::all_of(network.roles, [&](Role role) {
                               return clamps(clamping, role) == clamps(freer->clamping, role);
                             });
    phases.push_back(same_clamps ? *freer
                                 : plan_phase(network, adjacency, clamping, freer, options, shortcut));
    phases.back().clamping = clamping;
    phases.back().name = name_of(clamping, network);
    phases.back().needed_to_learn = !joint || clamping != Clamping::Inputs;
  }
  return phases;
}

void require_decimatable(const Network& network) {
  const Adjacency adjacency(network);
  const Clamping freest = network.objective == Objective::Joint ? Clamping::Nothing : Clamping::Inputs;
  for (const Clamping clamping : {freest, Clamping::Visible}) {
    PhaseGraph free = graph_of(network, adjacency, clamping);
    const std::vector<Vertex> core = decimate(std::move(free.graph), std::move(free.pinned)).core;
    if (core.empty()) continue;
    throw InputError(fmt::format("'{}' is not decimatable with {}: no rule removes {}; `check` says why",
                                 network.name, name_of(clamping, network), listed(core, [&](Vertex vertex) {
                                   return network.unit_name(free.units[vertex]);
                                 })));
  }
}

std::optional<FittedPlan> plan_for_any_clamps(const Network& network, const Phase& freest,
                                              const PlanOptions& options) {
  if (!freest.plan) return std::nullopt;
  const Adjacency adjacency(network);
  return fit(adjacency, make_plan(adjacency, freest.order, std::vector<bool>(network.unit_count(), true)),
             options, options.one_row, 1);
}

bool repeats_previous(const std::vector<Phase>& phases, std::size_t index) {
  return index > 0 && phases[index].order.size() == phases[index - 1].order.size();
}

bool decimatable(const std::vector<Phase>& phases) {
  return std::ranges::all_of(
      phases, [](const Phase& phase) { return !phase.needed_to_learn || phase.decimatable(); });
}

EngineKind engine_of(const std::vector<Phase>& phases) {
  return std::max(phases.front().engine(), phases.back().engine());
}

std::uint32_t width_of(const std::vector<Phase>& phases) {
  return std::max(phases.front().width, phases.back().width);
}

}  // namespace bmc::plan
