#include "compiler/query/methods.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/learn/features.hpp"
#include "runtime/learn/persistent/dense_model.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

using learn::Method;

// Seconds for an exact pass: beyond which a cheaper method goes first, and beyond which thousands of passes
// for hidden units are too many.
constexpr double kWorthHeadStart = 2e-3;
constexpr double kTooSlowForHidden = 25e-3;
constexpr double kQuickToCheck = 0.5;
constexpr double kLeastSaving = 4;  // as a factor, for a pass of pseudolikelihood in place of an exact one

constexpr std::size_t kMostUnitsWeighed = 20'000;  // larger networks take too long to plan twice
constexpr double kPenaltiesInOwnPath = 15;

void require_persistent(const Network& network, const Dataset& data, const EngineOptions& options,
                        const learn::TrainOptions& training) {
  const std::string flag = option("method", "persistent");
  if (const std::optional<std::string> obstacle = learn::obstacle_to_dense_form(network))
    throw UsageError(fmt::format("'{}' {}, so {} cannot train it; use adam", network.name, *obstacle, flag));
  if (!options.budget().may_sample())
    throw UsageError(fmt::format("{} samples, which this {} does not allow", flag, option("engine")));
  if (data.holders->size() > 1)
    throw UsageError(
        fmt::format("{} needs all rows on every rank; say {}", flag, option("spread", "chunks")));
  constexpr double kBytesForCell = 17;
  const double bytes =
      kBytesForCell * static_cast<double>(network.unit_count()) *
      (static_cast<double>(options.samples) + (2 * static_cast<double>(training.batch_size)));
  if (bytes > options.budget().memory) {
    throw NoAnswer(fmt::format("the chains would need {}; lower {} or {}", shown_bytes(bytes),
                               option("samples"), option("batch_size")));
  }
}

double exact_pass_seconds(const Network& network, const Dataset& data, const EngineOptions& options) {
  const plan::Strategy strategy =
      choose_strategy(network, workload_of(network, data),
                      EngineOptions{.max_memory = options.max_memory, .job = options.job}.budget());
  return strategy.exact() ? strategy.seconds : HUGE_VAL;
}

// Unlike an exact pass with no inputs, it goes through all the rows.
double pseudo_pass_seconds(const Network& network, double rows) {
  constexpr double kForUnit = 2e-9;
  constexpr double kForTerm = 3e-10;
  return rows * ((kForUnit * static_cast<double>(network.unit_count())) +
                 (kForTerm * static_cast<double>(network.edges.size() + network.terms.size())));
}

void choose_by_cost(const Network& network, const Dataset& data, const EngineOptions& options,
                    bool has_hidden, learn::TrainOptions& training) {
  const plan::Workload workload = workload_of_training(network, data, nullptr, training);
  plan::Budget budget = options.budget();
  if (budget.choice == EngineChoice::Gibbs) budget.choice = EngineChoice::Auto;
  const plan::Strategy strategy = choose_strategy(network, workload, budget);
  const double pass = strategy.exact() ? strategy.seconds / workload.likely_exact_passes : HUGE_VAL;
  if (pass <= kWorthHeadStart) return;
  if (!has_hidden && pass <= kLeastSaving * pseudo_pass_seconds(network, workload.rows)) return;
  const bool has_dense_form = data.holders->size() == 1 && !learn::obstacle_to_dense_form(network);
  training.head_start = !has_hidden || (has_dense_form && !training.iterations);
  if (training.method != Method::Default || !budget.may_sample()) return;
  if (!has_hidden && training.makes_own_path() && !training.step && !training.stop_gain) {
    training.method = Method::Pseudo;
  } else if (has_dense_form && !workload.needs_exact && !training.step &&
             (has_hidden ? pass > kTooSlowForHidden : !strategy.exact())) {
    training.method = Method::Persistent;
  }
  if (training.method == Method::Default || !options.on_note || options.choice == EngineChoice::Gibbs) return;
  const std::string& reason = strategy.phases.front().reason;
  options.on_note(
      fmt::format("{}. {}.",
                  reason.empty() ? fmt::format("exact gradients of '{}' would be slow; {} asks for them",
                                               network.name, option("engine", "exact"))
                                 : reason,
                  training.method == Method::Pseudo ? "The path is fitted by pseudolikelihood"
                                                    : "The gradients are sampled by persistent chains"));
}

}  // namespace

plan::Workload workload_of_training(const Network& network, const Dataset& data, const Dataset* validation,
                                    const learn::TrainOptions& training) {
  plan::Workload workload = workload_of(network, data);
  if (validation != nullptr)
    workload.missing_outputs = workload_of(network, *validation).missing_outputs || workload.missing_outputs;
  const double fits =
      (training.makes_own_path() ? kPenaltiesInOwnPath : 1) *
      static_cast<double>((training.restarts + training.bootstrap) * training.penalties().size() *
                          (training.refit ? 2 : 1) *
                          (training.selection == learn::Selection::CrossValidation ? training.folds + 1 : 1));
  // L-BFGS mostly converges within a tenth of these, but nothing tells beforehand.
  const auto iterations = static_cast<double>(training.iterations.value_or(learn::kDefaultSmallSteps));
  const bool converges = training.searches() || (training.method == Method::Default && !training.noisy());
  workload.most_exact_passes = fits * (iterations + 1);
  workload.likely_exact_passes = fits * (1 + (converges ? std::min(iterations, 100.0) : iterations));
  workload.quick_passes = fits * iterations;
  workload.careful_passes =
      fits *
      (2 + (iterations / static_cast<double>(training.check_every.value_or(learn::kDefaultSampledCheck))));
  workload.needs_exact =
      workload.needs_exact || training.searches() || (training.standard_errors && !training.refit);
  if (training.method == Method::Persistent) {  // which asks only for checks of the loss
    workload.most_exact_passes = workload.likely_exact_passes = workload.careful_passes =
        fits * learn::kPersistentChecks;
    workload.quick_passes = 0;
  }
  return workload;
}

void choose_method(const Network& network, const Dataset& data, const EngineOptions& options,
                   learn::TrainOptions& training) {
  const bool has_hidden = network.has(Role::Hidden);
  if (training.method == Method::Default && training.batch_size > 0) training.method = Method::Persistent;
  const bool is_plain = !training.noisy() && !training.stop_frozen && training.stop_annealing == 0 &&
                        options.schedule == gibbs::Schedule::Adaptive;
  if ((training.method == Method::Default || training.method == Method::Lbfgs) && is_plain &&
      network.unit_count() <= kMostUnitsWeighed)
    choose_by_cost(network, data, options, has_hidden, training);
  if (training.method == Method::Persistent) {
    require_persistent(network, data, options, training);
    training.head_start = !has_hidden;
    // Values from the file may be better than what follows them.
    if (has_hidden && learn::has_given_values(network) && !training.check_every &&
        exact_pass_seconds(network, data, options) < kQuickToCheck)
      training.check_every = std::clamp<std::size_t>(
          training.iterations.value_or(SIZE_MAX) / learn::kPersistentChecks, 100, 2000);
  }
  if (training.method == Method::Pseudo) {
    if (has_hidden)
      throw UsageError(fmt::format("{} cannot train hidden units, and '{}' has some",
                                   option("method", "pseudo"), network.name));
    training.head_start = false;
  }
}

}  // namespace bmc
