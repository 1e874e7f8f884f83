// What training is told, and what it gives back.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/learn/coordinates.hpp"

namespace bmc::learn {

enum class Method : std::uint8_t {
  Default,
  Lbfgs,
  ConjugateGradient,
  GradientDescent,
  Sign,
  Adam,
  Pseudo,
  Persistent
};
enum class Selection : std::uint8_t { Default, Bic, Ebic, CrossValidation };
enum class StopReason : std::uint8_t {
  Converged,
  Stalled,
  Iterations,
  Gain,
  Frozen,
  Annealing,
  Interrupted,
  Matched
};

std::string_view name_of(Method method);
std::string_view name_of(StopReason reason);

// The state of one run after one of its iterations.
struct TracePoint {
  std::size_t iteration = 0;
  double loss = 0;
  double objective = 0;  // with the penalties
  std::optional<double> information_gain;
  std::optional<double> divergence;
  std::optional<double> validation_loss;

  // Standard errors, where the losses are sampled.
  double loss_error = 0;
  double validation_error = 0;
};

// How far a model's moments are from the data's, in sampling errors of the data.
struct Mismatch {
  double typical = 0;  // the root mean square over the parameters
  double overall = 0;  // of their sum over all edges
  double worst = 0;
  std::uint32_t worst_parameter = 0;
};

// Larger tables are matched as closely as this many rows, since more would take too many samples.
inline constexpr double kMostObservationsMatched = 250'000;

// The best weights of one run.
struct Fit {
  std::vector<double> params;
  TracePoint best;
  double merit = 0;  // the quantity that decides; less is better
  std::size_t iterations = 0;
  StopReason stop_reason = StopReason::Converged;
  std::vector<TracePoint> trace;
  bool is_unjudged = false;          // if `best` does not hold the likelihood of these weights
  bool is_blank = false;             // if it was interrupted before any loss was known
  std::optional<Mismatch> mismatch;  // as persistent chains last measured it
};

// Where no slope in standard coordinates is steeper, a step would change the loss only in its last digit.
inline constexpr double kFlatSlope = 1e-9;

inline constexpr std::size_t kPersistentChecks = 20;  // of the loss, where it is needed
inline constexpr std::size_t kDefaultSmallSteps = 1000;
inline constexpr std::size_t kDefaultSampledCheck = 100;  // a sampled loss costs as much as many updates

struct TrainOptions {
  Method method = Method::Default;
  std::optional<std::size_t> iterations;
  std::size_t restarts = 1;
  std::optional<double> init_scale;
  std::optional<double> step;
  std::uint64_t seed = 0;
  std::vector<double> start;       // for the first restart, in place of the network's values
  bool head_start = false;         // whether a cheaper method is to improve on random starting values
  double flat_slope = kFlatSlope;  // at which L-BFGS ends

  // Every pair of an L1 and an L2 strength is a candidate.
  std::vector<double> l1{0};
  std::vector<double> l2{0};
  Selection selection = Selection::Default;
  std::size_t folds = 5;
  std::optional<double> ebic_gamma;
  bool refit = false;
  // For a search by pseudolikelihood: L1 standardises all units, and a refit drops what is not worth its
  // price.
  bool finds_edges = false;
  bool standard_errors = false;
  std::size_t bootstrap = 0;   // resamples of the data
  std::size_t batch_size = 0;  // rows for each persistent update; 0 for the default

  std::size_t samples = 0;  // for each sampled phase and update; 0 for the default
  // The chances that a clamped cell flips from on to off, and from off to on, in each update.
  double noise_off = 0;
  double noise_on = 0;

  std::optional<std::size_t> check_every;  // once settled, 0 if there is no loss to check
  std::optional<double> stop_gain;
  std::optional<double> stop_frozen;  // Aarts and Korst's criterion
  std::size_t freeze_after = 5;
  std::size_t stop_annealing = 0;  // test anneals for each input pattern

  bool keep_trace = false;
  std::function<void(std::size_t restart, const TracePoint&)> on_progress;  // called from any thread
  std::function<void(std::size_t done)> on_resample;                        // likewise
  std::function<bool()> interrupted;  // ends training with the best so far

  // Told of the best weights so far, from any thread but one at a time.
  std::function<void(const Fit&)> on_checkpoint;
  std::size_t checkpoint_every = 0;  // iterations; 0 for never

  const Ranks* restart_ranks = &one_process();  // these share the restarts, each with an engine of its own

  [[nodiscard]] bool is_interrupted() const { return interrupted && interrupted(); }
  [[nodiscard]] bool needs_all_rows() const {
    return noisy() || stop_annealing > 0 || bootstrap > 0 || method == Method::Persistent ||
           selection == Selection::CrossValidation;
  }
  [[nodiscard]] bool searches() const {
    return method == Method::Lbfgs || method == Method::Pseudo || method == Method::ConjugateGradient;
  }
  [[nodiscard]] bool noisy() const { return noise_off > 0 || noise_on > 0; }
  [[nodiscard]] bool makes_own_path() const {
    return selection != Selection::Default && l1 == std::vector<double>{0} &&
           (selection != Selection::CrossValidation || l2 == l1);
  }
  [[nodiscard]] bool is_sparse() const { return makes_own_path() || std::ranges::max(l1) > 0; }
  [[nodiscard]] std::vector<Penalty> penalties() const;  // strongest first
};

// The data as training sees it. The two losses differ only where sampling was asked for although an exact
// engine can judge the result.
struct Task {
  const Loss& judge;
  const Loss& teacher;  // gives the gradients
  const Loss* validation = nullptr;

  // Where the teacher is no exact likelihood: one of the same rows without the edges that are 0, or null.
  // That of the chosen fit is evaluated many more times, for its curvature.
  std::function<std::shared_ptr<const Likelihood>(const Loss&, const std::vector<double>& params,
                                                  bool is_chosen)>
      exact_refit;

  // The judge, unless that is another kind of loss.
  [[nodiscard]] const Likelihood* likelihood() const { return dynamic_cast<const Likelihood*>(&judge); }

  // Records the validation loss, if there are such data.
  void validate(const std::vector<double>& params, TracePoint& point) const;
};

// The same task under other row weights.
struct ReweightedTask {
  ReweightedTask(const Task& whole, std::span<const double> weights);

  std::shared_ptr<const Loss> judge;
  std::shared_ptr<const Loss> teacher;
  Task task;
};

TrainOptions settle_defaults(TrainOptions options, const Task& task);

// The same, but throws UsageError or InputError for options that cannot work.
TrainOptions resolve(const TrainOptions& given, const Task& task);

}  // namespace bmc::learn
