#include "compiler/query/lasso.hpp"

#include <algorithm>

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
  const auto reason_to_stop = search::watch_for_stop(request.searching);
  learn::TrainOptions training = options_of_path(request);
  training.interrupted = [&] { return reason_to_stop().has_value(); };
  SearchResult kept;
  TrainedModel& model = kept.all_pairs.emplace(
      train(draft.network(), data, validation, training, request.engine, request.searching.effort));
  draft.take_values(model.network.values);
  std::erase_if(draft.edges, [](const auto& edge) {
    return std::ranges::count(edge.second, 0) == std::ssize(edge.second);
  });

  kept.take(draft.network());
  model.network.origin.searched = true;
  kept.edges = draft.edges.size();

  kept.moves = model.training.candidates.size();
  const learn::Fit& last = model.training.fit();
  if (!last.is_unjudged) kept.loss = last.best.loss;
  kept.validation_loss = last.best.validation_loss;
  if (last.stop_reason == learn::StopReason::Interrupted)
    kept.stop_reason = reason_to_stop().value_or(search::StopReason::Interrupted);
  return kept;
}

}  // namespace bmc
