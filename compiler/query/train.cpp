#include "compiler/query/train.hpp"

#include <utility>

#include "compiler/plan/cost.hpp"
#include "compiler/query/methods.hpp"
#include "compiler/query/refits.hpp"
#include "compiler/query/score.hpp"
#include "runtime/learn/diagnose.hpp"
#include "runtime/learn/pseudo/rough_fit.hpp"
#include "runtime/learn/run.hpp"
#include "runtime/parallel/timer.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

using learn::Method;

// Where sampling was asked for, an exact judge is used only if a row takes fewer joint states.
constexpr double kMostWorkToJudge = 1e8;

// Expected seconds, of an exact refit after pseudolikelihood and of a loss that training did not need.
constexpr double kSecondsToRefit = 1.5;
constexpr double kSecondsToScore = 4;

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

// Persistent chains need no loss, unless there are fits to compare or to watch.
bool needs_likelihood(const learn::TrainOptions& training, const Dataset* validation) {
  if (training.method != Method::Persistent) return training.method != Method::Pseudo;
  return validation != nullptr || training.restarts > 1 || training.selection != learn::Selection::Default ||
         training.refit || training.keep_trace || training.check_every || training.stop_gain ||
         training.stop_annealing > 0;
}

class Training {
 public:
  Training(const Network& network, const Dataset& data, const Dataset* validation,
           const learn::TrainOptions& training, const EngineOptions& options)
      : network_(network),
        data_(data),
        validation_(validation),
        training_(training),
        outer_(options.job),
        options_(options),
        result_{network} {
    options_.job.cancelled = &abandoned_;
  }

  TrainedModel by_likelihood() && {
    const plan::Workload workload = workload_of_training(network_, data_, validation_, training_);
    EngineOptions chosen = options_;
    if (training_.method == Method::Persistent) {  // whose --samples and --engine are not about the loss
      chosen = {.max_memory = options_.max_memory, .job = options_.job, .on_estimate = options_.on_estimate};
    }
    const BuiltEngine teacher = build_engine(network_, workload, chosen);
    require_rows_for(teacher, data_);
    const EngineLikelihood taught(teacher, network_, data_, data_.weights, options_.seed);
    std::optional<EngineLikelihood> judged;
    if (chosen.choice == EngineChoice::Gibbs)
      judged.emplace(exact_judge(workload), network_, data_, data_.weights, options_.seed);
    const EngineLikelihood& judge = judged ? *judged : taught;
    std::optional<Likelihood> validated;
    if (validation_ != nullptr) validated.emplace(judge.evaluator, *validation_);

    result_.engine = training_.method == Method::Persistent ? EngineKind::Gibbs : teacher.kind;
    learn::Task task{judge.of_data, taught.of_data, validated ? &*validated : nullptr};
    Refits refits(network_, one_fit(), options_, {});
    if (result_.engine == EngineKind::Gibbs && options_.choice == EngineChoice::Auto && training_.refit)
      task.exact_refit = std::bind_front(&Refits::likelihood, &refits);
    run(task);
    result_.exact_loss = fit().best.loss_error == 0 && (judge.of_data.is_exact() || task.exact_refit);
    if (should_match()) learn::is_cut_short(training_, [&] { check_moments(judge.of_data); });
    return std::move(result_);
  }

  TrainedModel by_chains_alone() && {
    const UnknownLoss rows(network_, data_, data_.weights, options_.job);
    run({rows, rows});
    result_.engine = EngineKind::Gibbs;
    score_if_quick();
    return std::move(result_);
  }

  TrainedModel by_pseudolikelihood(bool may_refit_exactly, double patience) && {
    const auto loss_of = [&](const Dataset& data) {
      return learn::pseudolikelihood_of(UnknownLoss(network_, data, data.weights, options_.job), training_);
    };
    const learn::Pseudolikelihood loss = loss_of(data_);
    const auto validated = validation_ != nullptr ? std::optional(loss_of(*validation_)) : std::nullopt;
    learn::Task task{loss, loss, validated ? &*validated : nullptr};
    Refits refits(network_, one_fit(), options_, {patience * kSecondsToRefit, training_.finds_edges});
    if (may_refit_exactly && training_.refit)
      task.exact_refit = std::bind_front(&Refits::likelihood, &refits);
    run(task);
    for (learn::Fit& each : result_.training.restarts)
      each.best.validation_loss.reset();  // it is no likelihood
    if (fit().is_unjudged) {
      result_.pseudo_loss = fit().best.loss;
    } else {
      result_.engine = refits.engine(fit().params);
      result_.exact_loss = true;
    }
    if (fit().is_unjudged || validation_ != nullptr) result_.engine = score_if_quick();
    return std::move(result_);
  }

 private:
  learn::Fit& fit() { return result_.training.restarts[result_.training.best]; }

  [[nodiscard]] plan::Workload one_fit() const {
    return workload_of_training(network_, data_, nullptr, {.iterations = training_.iterations});
  }

  [[nodiscard]] BuiltEngine exact_judge(const plan::Workload& workload) const {
    const EngineOptions automatic{.max_memory = options_.max_memory, .job = options_.job};
    const plan::Strategy strategy =
        plan_exactly(network_, workload,
                     {.tables = {.memory = memory_for_tables(network_, automatic.budget())},
                      .most_work = kMostWorkToJudge,
                      .ranks = options_.job.ranks->size()});
    return build_engine(network_, strategy, automatic);
  }

  void run(const learn::Task& task) {
    watcher_ = abandon_when_overdue(training_, outer_, abandoned_);
    result_.training = learn::train(task, training_);
    result_.network.set_values(fit().params);
  }

  // Whether sampled steps were to reach the greatest likelihood, and have not said that they fell short.
  bool should_match() {
    const bool ended = fit().mismatch ? fit().stop_reason == learn::StopReason::Matched
                                      : fit().stop_reason == learn::StopReason::Iterations &&
                                            result_.training.method == Method::Adam;
    return ended && result_.engine == EngineKind::Gibbs && !training_.is_sparse() &&
           !training_.penalties()[0].any() && !training_.noisy() && !training_.stop_gain &&
           validation_ == nullptr;
  }

  // An exact engine, or an anneal with its search for modes, sees states that the steps may never have met.
  void check_moments(const Likelihood& judge) {
    const std::optional<std::size_t> worst =
        learn::far_from_the_data(judge, judge.loss(fit().params.data(), true));
    if (!worst) return;
    if (fit().mismatch) fit().stop_reason = learn::StopReason::Stalled;
    result_.training.warnings.push_back(fmt::format(
        "the model's moments do not match the data's, above all for {}. {}", network_.parameter_name(*worst),
        fit().mismatch
            ? fmt::format("It has likely states that the chains did not reach; {} may remove them.",
                          option("l2"))
            : fmt::format("Raise {}, or train the saved model again.", option("iterations"))));
  }

  // Returns the engine that gave the loss, if any did.
  std::optional<EngineKind> score_if_quick() {
    if (fit().stop_reason == learn::StopReason::Interrupted) return std::nullopt;
    const Network sparse = without_zeros(network_, fit().params);
    const EngineOptions quiet{.max_memory = options_.max_memory, .job = options_.job};
    plan::Workload workload = workload_of(sparse, data_);
    workload.missing_outputs = workload.missing_outputs ||
                               (validation_ != nullptr && workload_of(sparse, *validation_).missing_outputs);
    plan::Strategy strategy = choose_strategy(sparse, workload, quiet.budget());
    if (strategy.seconds > kSecondsToScore && !workload.needs_exact) {
      plan::Budget sampling = quiet.budget();
      sampling.choice = EngineChoice::Gibbs;
      strategy = choose_strategy(sparse, workload, sampling);
    }
    if (strategy.seconds > kSecondsToScore || (workload.needs_exact && !strategy.exact()) ||
        objection_to(sparse, strategy, quiet.budget()))
      return std::nullopt;
    try {
      learn::is_cut_short(training_, [&] {
        const EngineLikelihood judge(build_engine(sparse, strategy, quiet), sparse, data_, data_.weights,
                                     options_.seed);
        score(judge);
      });
    } catch (const NoAnswer& error) {
      result_.training.warnings.push_back(fmt::format("the loss is not known: {}", error.what()));
    }
    return fit().is_unjudged ? std::nullopt : std::optional(strategy.engine());
  }

  void score(const EngineLikelihood& judge) {
    learn::Fit scored = fit();
    const Sum loss = judge.of_data.loss(scored.params.data(), false);
    learn::record_scores(judge.of_data, loss, scored);
    if (validation_ != nullptr) {
      const Likelihood validated(judge.evaluator, *validation_);
      learn::Task{judge.of_data, judge.of_data, &validated}.validate(scored.params, scored.best);
    }
    fit() = std::move(scored);
    result_.exact_loss = judge.of_data.is_exact();
    if (learn::Candidate& only = result_.training.candidates[0]; training_.method == Method::Persistent)
      only = {only.penalty, only.edges, {loss.total, loss.total_error}, {loss.total, loss.total_error}};
    if (should_match()) check_moments(judge.of_data);
  }

  const Network& network_;
  const Dataset& data_;
  const Dataset* validation_;
  const learn::TrainOptions& training_;
  Job outer_;
  std::atomic<bool> abandoned_ = false;
  EngineOptions options_;
  TrainedModel result_;
  std::jthread watcher_;
};

}  // namespace

TrainedModel train(const Network& network, const Dataset& data, const Dataset* validation,
                   learn::TrainOptions training, const EngineOptions& options, double patience) {
  const bool may_refit_exactly =
      (training.method != Method::Pseudo || training.finds_edges) && options.choice != EngineChoice::Gibbs;
  choose_method(network, data, options, training);
  training.seed = options.seed;
  training.samples = options.samples;

  Training job(network, data, validation, training, options);
  if (needs_likelihood(training, validation)) return std::move(job).by_likelihood();
  if (training.method == Method::Pseudo)
    return std::move(job).by_pseudolikelihood(may_refit_exactly, patience);
  return std::move(job).by_chains_alone();
}

}  // namespace bmc
