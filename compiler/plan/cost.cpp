#include "compiler/plan/cost.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/solve/optimise/optimiser.hpp"
#include "runtime/solve/planar/layout.hpp"
#include "runtime/solve/sample/effort.hpp"

namespace bmc::plan {
namespace {

// Seconds for a joint state, with its derivatives.
constexpr double kInLanes = 4e-10;
constexpr double kInWideTables = 1.5e-9;
constexpr double kForPotentialEntry = 5e-9;
constexpr double kInterpreted = 3e-8;
constexpr double kForContractedPart = 2e-10;  // of an entry

// Seconds for states and moments by contractions: once, and for each step.
constexpr double kToCompile = 0.03;
constexpr double kToPlanContraction = 3e-5;
constexpr double kToRunContraction = 3e-6;

// Seconds for one chain's update of a spin, and for each of the spin's bonds.
constexpr double kForSpin = 1.1e-9;
constexpr double kForLink = 1.1e-10;

// Seconds of the planar solver in doubles, with all correlations: for an edge, for a product within a front,
// and for each edge again at every step along a path.
constexpr double kForPlanarEdge = 2.5e-6;
constexpr double kForPlanarProduct = 4e-10;
constexpr double kForPathStep = 2e-8;

constexpr double kBytesForTerm = 400;  // of the network, with its plans and step tables
constexpr double kLargestEntry = 56;   // bytes, over the interpreter's arithmetics

double terms_of(const Network& network) {
  return static_cast<double>(network.unit_count() + network.edges.size() + network.terms.size() +
                             network.forbidden.size());
}

// How many times the work grows in wide tables, whose lanes cannot hold a unit with more states than they
// are.
double spare_lanes(const Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const Step& step) { return step.states > kLineLanes; })
             ? kLineLanes
             : 1;
}

// How many times slower longer numbers make the planar solver. Only frustration cancels digits, and then in
// proportion to the weights over T.
double slowdown_when_cold(const Network& network) {
  double strength = 0;
  bool may_be_frustrated = false;
  for (const Edge& edge : network.edges) {
    const double weight = edge.weight.value(network.values.data());
    strength += std::abs(weight) / network.temperature / static_cast<double>(network.edges.size());
    may_be_frustrated |= weight < 0;
  }
  return may_be_frustrated ? 1 + std::pow(std::min(strength, 1e6) / 4, 1.7) : 1;
}

}  // namespace

double planar_seconds(const Network& network, const planar::Layout& layout, const Workload& workload) {
  double edges = 0;
  for (const planar::Piece& piece : layout.pieces) edges += static_cast<double>(piece.surface.edge_count());
  if (workload.asks == Workload::Asks::GroundState) return kForPlanarEdge * edges;
  double products = 0;
  for (const planar::Piece& piece : layout.pieces) products += piece.dissection().products;
  const auto units = static_cast<double>(network.unit_count());
  double pairs = 0;
  for (std::size_t index = 0;
       index < network.edges.size() && workload.zero_edges == Workload::ZeroEdges::Measured; ++index) {
    pairs += layout.is_distant(network, index) ? 1 : 0;
  }
  double steps = pairs + std::min(pairs * std::sqrt(units), units);
  const bool of_all_means =
      (workload.means && workload.single_row) || workload.asks == Workload::Asks::Moments;
  if (of_all_means && layout.places.back().component != kNone) steps += units;
  return (((kForPlanarEdge + (kForPathStep * steps)) * edges) + (kForPlanarProduct * products)) *
         slowdown_when_cold(network);
}

double planar_bytes(const planar::Layout& layout, const Workload& workload) {
  double numbers = 0;
  for (const planar::Piece& piece : layout.pieces) {
    if (workload.asks != Workload::Asks::GroundState)
      numbers = std::max(numbers, piece.dissection().factors + piece.dissection().scratch);
  }
  return sizeof(double) * numbers;
}

double compiled_seconds(const Network& network, const FittedPlan& plan) {
  const double tables = plan.wide ? kInWideTables * spare_lanes(plan) : kInLanes;
  return (kInLanes * terms_of(network)) + (tables * plan.total_work()) +
         (kForPotentialEntry * plan.potential_entries);
}

double interpreted_seconds(const Slicing& slicing) {
  return kInterpreted * slicing.work();
}

double contracted_seconds(const WideTables& tables) {
  return kForContractedPart * tables.parts * tables.work() * spare_lanes(tables.slicing.plan);
}

double swept_seconds(const SweepOrder& order) {
  constexpr double kForGuessedState = 6e-5;
  return kForGuessedState * order.states;
}

bool is_worth_contracting(const Plan& plan, double rows) {
  const auto steps = static_cast<double>(plan.steps.size());
  return rows * ((kInterpreted * plan.work()) - (kToRunContraction * steps)) >
         kToCompile + (kToPlanContraction * steps);
}

ContractionLimits limits_for_states(const Plan& plan, Workload::Asks asks, ContractionLimits limits) {
  // An extended weight has two parts, and so has a maximum with its count, unless that could overflow a
  // double. Moments add two means and two variances.
  constexpr double kMostBitsOfPlainCount = 1000;
  double bits = 0;
  for (const Step& step : plan.steps) bits += std::log2(step.states);
  limits.parts = asks == Workload::Asks::Moments ? 6 : 2 + (bits > kMostBitsOfPlainCount ? 1 : 0);
  limits.way_back = asks == Workload::Asks::Moments ? WayBack::None : WayBack::States;
  return limits;
}

double sampled_seconds(const Phase& phase, double rows, const Workload& workload, const Budget& budget,
                       bool mixes) {
  constexpr double kSweepsOfDraw = 32 * 64;       // a word of chains, until they settle
  constexpr double kSweepsOfQuickStep = 4.0 / 3;  // since such a run also takes fewer steps
  const auto spins =
      static_cast<double>(budget.choice == EngineChoice::Gibbs ? phase.order.size() : phase.core.size());
  double links = 0;
  for (const auto& neighbours : phase.core_graph) links += static_cast<double>(neighbours.size());
  const double sweep = (kForSpin * spins) + (kForLink * links);
  if (mixes && workload.asks == Workload::Asks::States) return sweep * kSweepsOfDraw * rows;
  // The energy of a typical network spreads as the root of its size, and an anneal takes steps in proportion.
  const double anneal = sweep * 2 * (2 + std::sqrt(spins));
  // A few states take as few chains as one of many rows.
  const std::size_t among = workload.asks == Workload::Asks::States
                                ? gibbs::kDefaultSamples
                                : static_cast<std::size_t>(std::max(rows, 1.0));
  // Training spends the given samples on its quick passes.
  const std::size_t careful = budget.samples > 0 && workload.quick_passes == 0
                                  ? budget.samples
                                  : gibbs::default_samples(among, static_cast<std::size_t>(spins), mixes);
  const std::size_t quick = budget.samples > 0 ? budget.samples : gibbs::kLeastSamples;
  const auto in_careful_step = static_cast<double>(careful * gibbs::sweeps_in_step(careful, mixes));
  return anneal * ((workload.careful_passes * rows * in_careful_step) +
                   (workload.quick_passes * static_cast<double>(quick) * kSweepsOfQuickStep));
}

double optimised_seconds(const Network& network, const Budget& budget) {
  constexpr double kWorkInSecond = 7.5e8;
  const double pass = optimise::work_of_pass(network.unit_count(), 2 * network.edges.size());
  return static_cast<double>(optimise::wanted_searches(budget.samples)) * optimise::default_work(pass) /
         kWorkInSecond;
}

double bytes_to_plan(const Network& network) {
  return kBytesForTerm * (static_cast<double>(network.unit_count()) + (terms_of(network) / 3));
}

// A budget too small for bmc itself still bounds the workspace.
double memory_for_workspaces(const Network& network, const Budget& budget) {
  return std::max(budget.memory / 4, budget.memory - kProcessBytes - (kBytesForTerm * terms_of(network)));
}

// A sampled phase has no step tables, and planning has given back most of what it took.
double memory_for_chains(const Network& network, const Budget& budget) {
  return std::max(
      {kProcessBytes / 4, budget.memory / 4, budget.memory - kProcessBytes - (bytes_to_plan(network) / 2)});
}

double memory_for_tables(const Network& network, const Budget& budget) {
  // The rest is for one row's terms and slots, and for the tables' scratch space.
  return std::max(0.0, (0.97 * memory_for_workspaces(network, budget)) - 2e4 - (100 * terms_of(network)));
}

// The interpreter gives half its memory to the tape. The other half holds the waiting results, once more for
// each time that the tape must be halved.
bool interpreter_fits(const Plan& plan, double memory, bool with_tape) {
  std::vector<double> consumed(plan.steps.size());
  double waiting = 0;
  double peak = 0;
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    const double bytes = kLargestEntry * plan.entries(step);
    double potentials = 0;
    for (const Potential& potential : plan.potentials_at(step)) {
      double entries = 1;
      for (const UnitId unit : potential.units) entries *= plan.steps[plan.step_of[unit]].states;
      potentials += kLargestEntry * entries;
    }
    peak = std::max(peak, (waiting += bytes) + potentials);
    waiting -= consumed[step];
    if (const std::uint32_t parent = plan.parent(step); parent != kNone) {
      consumed[parent] += bytes;
    } else {
      waiting -= bytes;
    }
  }
  if (!with_tape) return peak <= memory;
  const double halvings = std::max(0.0, std::ceil(std::log2(plan.work() * sizeof(double) / memory)));
  return peak * (1 + (halvings / 3)) <= memory / 2;  // entries with a tape are under a third of the largest
}

}  // namespace bmc::plan
