#include "compiler/query/likeliest.hpp"

#include <array>
#include <cmath>

#include "runtime/solve/reference/query.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

// For one part of one row, in about nanoseconds.
constexpr std::array kWorkOfRounds{1e5, 8e5, 6e6, 5e7, 4e8, 3e9};
constexpr double kWorkOfSampledRow = 1e7;

constexpr double kStepsForOutput = 3;  // enough where one state stands out
constexpr double kStatesAlwaysSolved = 65536;
constexpr std::uint32_t kWidthAlwaysTried = 10;
constexpr double kMostStatesOfPlan = 1e6;
constexpr std::size_t kMostPlansKept = 64;

double few_steps(const learn::Part& part) {
  return kStepsForOutput * static_cast<double>(part.outputs.size());
}

}  // namespace

LikeliestOutputs::LikeliestOutputs(const Network& network, const Engine& engine, EngineOptions options)
    : network_(network),
      engine_(engine),
      options_(std::move(options)),
      adjacency_(network),
      workspace_(engine),
      output_step_cost_(
          (engine.is_exact(Clamping::Any) ? engine.row_cost(Clamping::Any) : kWorkOfSampledRow) +
          (20 * static_cast<double>(network.unit_count() + network.edges.size() + network.terms.size()))) {}

void LikeliestOutputs::complete(std::span<double> state) {
  if (!in_range(network_, state, network_.values.data(), network_.temperature))
    throw_if_failed(BMC_ERROR_RANGE);
  // A row with nothing left to search could still be one that no state allows.
  if (!network_.forbidden.empty()) static_cast<void>(by_outputs({}, state, 1));
  // Searching independent parts together would multiply their work.
  for (const learn::Part& part : learn::connected_parts(network_, adjacency_, free_units(state))) {
    if (!part.outputs.empty()) complete(part, state);
  }
}

// Which search is quicker depends on the weights, so they take turns, each time with more work.
void LikeliestOutputs::complete(const learn::Part& part, std::span<double> state) {
  for (const double work : kWorkOfRounds) {
    const double steps = work / output_step_cost_;
    if (steps >= few_steps(part) && by_outputs(part, state, steps)) return;
    if (!network_.is_ising()) continue;
    const std::optional<Plan>& plan = plan_among(part.outputs);
    if (plan && learn::search_fields(network_, adjacency_, *plan, part, state, options_.effort(), work))
      return;
  }
  // However costly a step is, few outputs are searched to the end, and a state that stands out is found.
  double states = 1;
  for (const UnitId unit : part.outputs) states *= network_.state_counts[unit];
  if (by_outputs(part, state, states <= kStatesAlwaysSolved ? HUGE_VAL : few_steps(part))) return;
  throw NoAnswer(
      fmt::format("too many states of the outputs are about as likely for {} to find the likeliest with "
                  "hidden units summed out; `map` gives the likeliest state of all units",
                  option("map")));
}

bool LikeliestOutputs::by_outputs(const learn::Part& part, std::span<double> state, double most_steps) const {
  return learn::search_outputs(engine_, workspace_, network_, part, state, options_.effort(), most_steps);
}

const std::optional<Plan>& LikeliestOutputs::plan_among(const std::vector<UnitId>& outputs) {
  if (const auto found = plans_.find(outputs); found != plans_.end()) return found->second;
  if (plans_.size() == kMostPlansKept) plans_.clear();
  std::vector<bool> clamped(network_.unit_count(), true);
  for (const UnitId unit : outputs) clamped[unit] = false;
  plan::Budget budget = options_.budget();
  budget.choice = EngineChoice::Exact;
  std::optional<plan::Slicing> found =
      choose_strategy(with_inputs(network_, clamped),
                      {.asks = plan::Workload::Asks::InterpretedStates, .only_first_phase = true}, budget)
          .interpreted;
  std::optional<Plan>& plan = plans_[outputs];
  if (found && found->units.empty() &&
      (found->plan.width() <= kWidthAlwaysTried || found->plan.work() <= kMostStatesOfPlan))
    plan = std::move(found->plan);
  return plan;
}

}  // namespace bmc
