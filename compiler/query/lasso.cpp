#include "compiler/query/lasso.hpp"

#include <chrono>
#include <cmath>

#include "compiler/search/draft.hpp"
#include "compiler/search/problem.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

search::Draft all_pairs_of(const search::Problem& problem) {
  search::Draft draft(problem.visible);
  for (UnitId b = draft.input_count; b < draft.unit_count(); ++b) {
    for (UnitId a = 0; a < b && problem.varies(b); ++a) {
      if (problem.varies(a)) draft.add_edge({a, b});
    }
  }
  return draft;
}

learn::TrainOptions options_of_path(const Request& request) {
  learn::TrainOptions training = request.training;
  training.method = learn::Method::Pseudo;
  training.selection = learn::Selection::Ebic;
  training.refit = training.finds_edges = training.standard_errors = true;
  training.interrupted = [&searching = request.searching, start = std::chrono::steady_clock::now()] {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    return (searching.interrupted && searching.interrupted()) ||
           spent.count() > searching.seconds.value_or(HUGE_VAL);
  };
  return training;
}

}  // namespace

SearchResult fit_lasso(const Network& visible, const Dataset& data, const Dataset* validation,
                       const Request& request) {
  if (data.weight_kind == WeightKind::Distribution)
    throw UsageError(
        fmt::format("{} allows for chance in a sample, but an exact distribution has none", option("lasso")));
  const search::Problem problem(visible, data, &data, request.engine.seed);
  search::Draft draft = all_pairs_of(problem);
  SearchResult kept;
  TrainedModel& model = kept.all_pairs.emplace(train(
      draft.network(), data, validation, options_of_path(request), request.engine, request.searching.effort));
  draft.take_values(model.network);
  std::erase_if(draft.edges, [](const auto& edge) {
    return std::ranges::count(edge.second, 0) == std::ssize(edge.second);
  });

  kept.network = draft.network();
  kept.network.origin.searched = model.network.origin.searched = true;
  kept.edges = draft.edges.size();
  kept.width = width_of(plan::plan_phases(kept.network, {.for_kernel = false}));
  kept.moves = model.training.candidates.size();
  const learn::Fit& last = model.training.fit();
  if (!last.is_unjudged) kept.loss = last.best.loss;
  kept.validation_loss = last.best.validation_loss;
  if (last.stop_reason == learn::StopReason::Interrupted) {
    const bool was_asked = request.searching.interrupted && request.searching.interrupted();
    kept.stop_reason = was_asked ? search::StopReason::Interrupted : search::StopReason::TimeLimit;
  }
  return kept;
}

}  // namespace bmc
