#include "compiler/query/train.hpp"

#include <algorithm>
#include <utility>

#include "compiler/plan/cost.hpp"
#include "compiler/query/score.hpp"
#include "runtime/parallel/timer.hpp"

namespace bmc {
namespace {

// Where sampling was asked for, an exact judge is used only if a row takes fewer joint states.
constexpr double kMostWorkToJudge = 1e8;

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

// An exact likelihood for a refit, if the edges that it keeps are narrow enough.
std::shared_ptr<const Likelihood> without_zero_edges(const Network& network, const Likelihood& wide,
                                                     const std::vector<double>& params,
                                                     plan::Workload workload, const EngineOptions& options) {
  Network sparse = network;
  sparse.set_values(params);
  workload.zero_edges = plan::Workload::ZeroEdges::Ignored;
  const plan::Strategy strategy = choose_strategy(sparse, workload, options.budget());
  if (!strategy.exact()) return nullptr;
  std::vector<double> weights(wide.data().size());
  for (std::size_t index = 0; index < wide.rows().rows.size(); ++index)
    weights[wide.rows().rows[index]] = wide.rows().weights[index] * wide.total_weight();
  const auto made = std::make_shared<const Likelihoods>(build_engine(network, strategy, options), network,
                                                        wide.data(), weights, options.seed);
  return {made, &made->of_data};
}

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
    const plan::Strategy strategy = plan_exactly(network, workload,
                                                 {.memory = memory_for_tables(network, automatic.budget()),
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
  if (!teacher.exact() && options.choice == EngineChoice::Auto && training.refit) {
    const plan::Workload one_fit = workload_for(network, data, nullptr, {.iterations = training.iterations});
    task.exact_refit = [&, one_fit](const Likelihood& wide, const std::vector<double>& params) {
      return without_zero_edges(network, wide, params, one_fit, options);
    };
  }
  const std::jthread watcher = abandon_when_overdue(training, outer, abandoned);
  TrainedModel result{network, teacher.kind, false, learn::train(task, training)};
  result.exact_loss =
      result.training.fit().best.loss_error == 0 && (judge.of_data.is_exact() || task.exact_refit);
  result.network.set_values(result.training.fit().params);
  return result;
}

}  // namespace bmc
