#include "compiler/query/train.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "compiler/plan/cost.hpp"
#include "compiler/query/score.hpp"
#include "runtime/parallel/timer.hpp"

namespace bmc {
namespace {

// Where sampling was asked for, an exact judge is used only if a row takes fewer joint states.
constexpr double kMostWorkToJudge = 1e8;
constexpr std::size_t kMostRefitsKept = 16;  // since each holds a copy of the network

plan::Workload workload_for(const Network& network, const Dataset& data, const Dataset* validation,
                            const learn::TrainOptions& options) {
  plan::Workload workload = workload_of(network, data);
  if (validation != nullptr)
    workload.missing_outputs = workload_of(network, *validation).missing_outputs || workload.missing_outputs;
  const auto fits =
      static_cast<double>(options.restarts * options.penalties().size() * (options.refit ? 2 : 1) *
                          (options.selection == learn::Selection::CrossValidation ? options.folds + 1 : 1));
  // L-BFGS mostly converges within a tenth of these, but nothing tells beforehand.
  const auto iterations = static_cast<double>(options.iterations.value_or(learn::kDefaultSmallSteps));
  const bool converges = options.searches() || (options.method == learn::Method::Default && !options.noisy());
  workload.most_exact_passes = fits * (iterations + 1);
  workload.likely_exact_passes = fits * (1 + (converges ? std::min(iterations, 100.0) : iterations));
  workload.quick_passes = fits * iterations;
  workload.careful_passes =
      fits *
      (2 + (iterations / static_cast<double>(options.check_every.value_or(learn::kDefaultSampledCheck))));
  workload.needs_exact =
      workload.needs_exact || options.searches() || (options.standard_errors && !options.refit);
  return workload;
}

// Training looks for an interruption between iterations. If one lasts much longer, this abandons it.
std::jthread abandon_when_overdue(const learn::TrainOptions& training, const Job& outer,
                                  std::atomic<bool>& abandoned) {
  // Ranks would not all give up in the same call.
  const bool alone = outer.ranks->size() == 1 && training.restart_ranks->size() == 1;
  return every(std::chrono::milliseconds(50), [&training, outer, &abandoned, alone, ticks = 0]() mutable {
    ticks += alone && training.is_interrupted() ? 1 : 0;
    abandoned = ticks > 8 || outer.is_cancelled();
  });
}

// The likelihoods of one engine.
struct Likelihoods {
  // --samples is the effort of an update. A sampled loss chooses its own, and always has the same seed, so
  // that its noise largely cancels between two sets of weights.
  Likelihoods(BuiltEngine engine, const Network& network, const Dataset& data,
              std::span<const double> weights, std::uint64_t seed)
      : built(std::move(engine)),
        evaluator(*built.engine, network, {seed}),
        of_data(evaluator, data, weights) {}

  BuiltEngine built;
  RowEvaluator evaluator;
  Likelihood of_data;
};

// Exact likelihoods for refits. Each set of kept edges is planned and compiled once, although other folds,
// restarts and the standard errors may ask for it again.
class Refits {
 public:
  Refits(const Network& network, plan::Workload one_fit, const EngineOptions& options)
      : network_(network), one_fit_(one_fit), options_(options) {
    one_fit_.zero_edges = plan::Workload::ZeroEdges::Ignored;
  }

  // Null if the edges that are not 0 are too wide.
  std::shared_ptr<const Likelihood> likelihood(const Likelihood& wide, const std::vector<double>& params) {
    const BuiltEngine built = engine_for(params);
    if (!built.engine) return nullptr;
    std::vector<double> weights(wide.data().size());
    for (std::size_t index = 0; index < wide.rows().rows.size(); ++index)
      weights[wide.rows().rows[index]] = wide.rows().weights[index] * wide.total_weight();
    const auto made =
        std::make_shared<const Likelihoods>(built, network_, wide.data(), weights, options_.seed);
    return {made, &made->of_data};
  }

 private:
  BuiltEngine engine_for(const std::vector<double>& params) {
    std::vector<bool> zeros;
    for (const Edge& edge : network_.edges) zeros.push_back(edge.weight.value(params.data()) == 0);
    for (const Term& term : network_.terms) zeros.push_back(term.weight.value(params.data()) == 0);
    std::unique_lock lock(mutex_);
    if (const auto found = engines_.find(zeros); found != engines_.end()) return found->second;
    lock.unlock();  // so that restarts compile side by side
    Network sparse = network_;
    sparse.set_values(params);
    const plan::Strategy strategy = choose_strategy(sparse, one_fit_, options_.budget());
    BuiltEngine built = strategy.exact() ? build_engine(network_, strategy, options_) : BuiltEngine{};
    lock.lock();
    if (engines_.size() >= kMostRefitsKept) engines_.clear();
    return engines_.try_emplace(std::move(zeros), std::move(built)).first->second;
  }

  const Network& network_;
  plan::Workload one_fit_;
  const EngineOptions& options_;
  std::mutex mutex_;
  std::map<std::vector<bool>, BuiltEngine> engines_;
};

}  // namespace

TrainedModel train(const Network& network, const Dataset& data, const Dataset* validation,
                   learn::TrainOptions training, EngineOptions options) {
  const plan::Workload workload = workload_for(network, data, validation, training);
  std::atomic<bool> abandoned = false;
  const Job outer = std::exchange(options.job, {options.job.ranks, &abandoned});
  const BuiltEngine teacher = build_engine(network, workload, options);
  require_rows_for(teacher, data);
  const Likelihoods taught(teacher, network, data, data.weights, options.seed);
  std::optional<Likelihoods> judged;
  if (options.choice == EngineChoice::Gibbs) {
    const EngineOptions automatic{.max_memory = options.max_memory, .job = options.job};
    const plan::Strategy strategy =
        plan_exactly(network, workload,
                     {.tables = {.memory = memory_for_tables(network, automatic.budget())},
                      .most_work = kMostWorkToJudge,
                      .ranks = options.job.ranks->size()});
    judged.emplace(build_engine(network, strategy, automatic), network, data, data.weights, options.seed);
  }
  const Likelihoods& judge = judged ? *judged : taught;
  std::optional<Likelihood> validated;
  if (validation != nullptr) validated.emplace(judge.evaluator, *validation);

  training.seed = options.seed;
  training.samples = options.samples;
  learn::Task task{judge.of_data, taught.of_data, validated ? &*validated : nullptr};
  Refits refits(network, workload_for(network, data, nullptr, {.iterations = training.iterations}), options);
  if (!teacher.exact() && options.choice == EngineChoice::Auto && training.refit)
    task.exact_refit = std::bind_front(&Refits::likelihood, &refits);
  const std::jthread watcher = abandon_when_overdue(training, outer, abandoned);
  TrainedModel result{network, teacher.kind, false, learn::train(task, training)};
  result.exact_loss =
      result.training.fit().best.loss_error == 0 && (judge.of_data.is_exact() || task.exact_refit);
  result.network.set_values(result.training.fit().params);
  return result;
}

}  // namespace bmc
