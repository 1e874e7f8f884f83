#include "compiler/query/train.hpp"

#include "compiler/query/score.hpp"

namespace bmc {
namespace {

// Where sampling was asked for, an exact judge is used only if it is quick.
constexpr double kMostWorkToJudge = 1e8;

}  // namespace

TrainedModel train(const Network& network, const Dataset& data, const Dataset* validation,
                   learn::TrainOptions training, const EngineOptions& options) {
  const Needs needs{.missing_outputs = data.has_missing_cells() ||
                                       (validation != nullptr && validation->has_missing_cells())};
  const BuiltEngine teacher = build_engine(network, plan_network(network, options), options, needs);
  require_rows_for(teacher, data);
  BuiltEngine judge = teacher;
  if (options.choice == EngineChoice::Gibbs) {
    const EngineOptions automatic{.max_memory = options.max_memory, .job = options.job};
    plan::PlanOptions planning = automatic.planning(network);
    planning.most_work = kMostWorkToJudge;
    judge = build_engine(network, plan_network(network, automatic, planning), automatic, needs);
  }
  // --samples is the effort of an update. A sampled loss chooses its own, and always has the same seed, so
  // that its noise largely cancels between two sets of weights.
  training.seed = options.seed;
  training.samples = options.samples;
  const Evaluator judging(*judge.engine, network, {options.seed});
  const Evaluator teaching(*teacher.engine, network, {options.seed});
  const Likelihood judged(judging, data);
  std::optional<Likelihood> taught;
  if (judge.engine != teacher.engine) taught.emplace(teaching, data);
  std::optional<Likelihood> validated;
  if (validation != nullptr) validated.emplace(judging, *validation);

  TrainedModel result{
      network, teacher.kind, judged.is_exact(),
      learn::train({judged, taught ? *taught : judged, validated ? &*validated : nullptr}, training)};
  result.network.set_values(result.training.fit().params);
  return result;
}

}  // namespace bmc
