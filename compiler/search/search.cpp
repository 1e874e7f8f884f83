#include "compiler/search/search.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "compiler/plan/phases.hpp"
#include "compiler/search/climb.hpp"
#include "compiler/search/draft_loss.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::search {
namespace {

constexpr std::size_t kShortestLastFit = 10;  // iterations
constexpr std::size_t kLongestLastFit = 200;
constexpr double kShareForLastFit = 0.15;    // of the search's work
constexpr double kLeastWorkOfLastFit = 1e9;  // which is all that it gets past a time limit
constexpr double kLeastCountOfState = 0.5;   // expected among all observations

// In full precision, as `score` gives it.
double loss_of(const Draft& draft, const Rows& rows, const Ranks& ranks) {
  DraftLoss loss(draft, rows, ranks);
  const double* params = loss.network.values.data();
  return loss.free(params, false).total -
         loss.evaluator().sum(rows.data, rows.complete, params, false).total -
         loss.evaluator().sum(rows.data, rows.incomplete, params, false).total;
}

// Ranks repeat some sums each for itself, and would part ways if they rounded differently.
void require_equal_processors(const Ranks& ranks) {
  const std::vector<std::ptrdiff_t> own{static_cast<std::ptrdiff_t>(lane_count()), Eigen::l1CacheSize(),
                                        Eigen::l2CacheSize(), Eigen::l3CacheSize()};
  const std::vector<std::ptrdiff_t> all = gathered(ranks, own);
  if (!std::equal(all.begin() + std::ssize(own), all.end(), all.begin()))
    throw UsageError("the ranks of a search must all run on the same kind of CPU");
}

void require_room_for_columns(const Network& visible, const SearchOptions& options) {
  std::uint64_t least = 0;
  for (const UnitId unit : visible.outputs()) least += visible.state_counts[unit];
  if (least > options.max_cost.value_or(kMostCost)) {
    throw UsageError(fmt::format("these columns cost {} joint states for a row even with no edges; raise {}",
                                 least, option("max_cost")));
  }
}

}  // namespace

std::string_view name_of(StopReason reason) {
  return std::array{"settled", "effort", "time_limit", "interrupted"}.at(static_cast<std::size_t>(reason));
}

double expected_seconds(const Network& visible, const Dataset& data, const SearchOptions& options) {
  constexpr double kForCell = 1.5e-4;  // of a distinct row
  constexpr double kForWork = 4e-10;
  const auto cells = static_cast<double>(data.size() * slot_starts(visible).back());
  return std::min(kForWork * most_work(options), options.effort * kForCell * cells);
}

std::function<std::optional<StopReason>()> watch_for_stop(const SearchOptions& options) {
  return [&options, start = std::chrono::steady_clock::now()]() -> std::optional<StopReason> {
    if (options.interrupted && options.interrupted()) return StopReason::Interrupted;
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    if (spent.count() > options.seconds.value_or(HUGE_VAL)) return StopReason::TimeLimit;
    return std::nullopt;
  };
}

void Found::take(Network chosen) {
  network = std::move(chosen);
  network.origin.searched = true;
  const std::vector<plan::Phase> phases = plan::plan_phases(network, {.for_kernel = false});
  width = width_of(phases);
  cost = phases.front().work;
}

Found find_network(Network visible, const Dataset& data, const Dataset* validation,
                   const SearchOptions& options, const Ranks& ranks) {
  require_equal_processors(ranks);
  require_room_for_columns(visible, options);
  const auto reason_to_stop = watch_for_stop(options);
  const auto on_any_rank = [&](StopReason reason) {
    return sum_over(ranks, reason_to_stop() == reason ? 1 : 0) > 0;
  };
  Problem problem(std::move(visible), data, validation, options.seed);
  if (options.on_note && !problem.note_of_weights().empty()) options.on_note(problem.note_of_weights());
  problem.must_stop = [&] { return reason_to_stop().has_value(); };
  std::optional<Rows> fitted(std::in_place, problem.visible, data, problem.weights);
  const Rows judged(problem.visible, problem.validation, problem.validation_weights);

  Found found;
  Draft best = climb({problem, *fitted, judged, &ranks}, options, found);
  if (on_any_rank(StopReason::TimeLimit)) found.stop_reason = StopReason::TimeLimit;
  if (validation == nullptr) found.validation_loss = loss_of(best, judged, ranks);

  const std::vector<double> searched_weights = problem.weights;
  problem.use_all_rows();
  if (problem.weights != searched_weights) fitted.emplace(problem.visible, data, problem.weights);
  problem.must_stop = [&] { return reason_to_stop() == StopReason::Interrupted; };
  Workbench last{problem, *fitted, judged, &ranks, 0, kLeastWorkOfLastFit};
  if (found.stop_reason != StopReason::TimeLimit) last.most_work += kShareForLastFit * most_work(options);
  last.fit(best, kLongestLastFit, kShortestLastFit);
  // Only now, since the prior depends on the number of states.
  if (best.has_latent_class()) {
    Draft smaller = best;
    smaller.merge_rare_states(kLeastCountOfState / problem.observations);
    if (is_within_limits(smaller, options)) best = std::move(smaller);
  }
  if (on_any_rank(StopReason::Interrupted)) found.stop_reason = StopReason::Interrupted;
  if (validation != nullptr) found.validation_loss = loss_of(best, judged, ranks);
  found.loss = loss_of(best, *fitted, ranks);
  found.edges = best.edges.size();
  found.take(best.network());
  return found;
}

}  // namespace bmc::search
