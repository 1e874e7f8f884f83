#include "compiler/query/search.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/query/lasso.hpp"
#include "compiler/query/long_job.hpp"
#include "runtime/learn/folds.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

void check_options(const Request& request) {
  const search::SearchOptions& searching = request.searching;
  if (request.lasso && (searching.max_width || searching.max_cost || searching.max_hidden_states ||
                        (searching.max_hidden != SIZE_MAX && searching.max_hidden > 0))) {
    throw UsageError(fmt::format(
        "{} has no hidden units and no limit on width or cost, so it excludes {}, {}, {}, {} and {}",
        option("lasso"), option("max_hidden"), option("max_hidden_states"), option("max_width"),
        option("max_cost"), option("decimatable")));
  }
  if (!request.lasso && (request.training.bootstrap > 0 || request.training.ebic_gamma))
    throw UsageError(
        fmt::format("{} and {} need {}", option("bootstrap"), option("ebic_gamma"), option("lasso")));
}

SearchResult find_by_moves(const Network& visible, const Dataset& data, const Dataset* validation,
                           const Request& request) {
  const EngineOptions& engine = request.engine;
  search::SearchOptions searching = request.searching;
  searching.on_note = engine.on_note;
  if (engine.on_estimate) {
    engine.on_estimate(std::min(search::expected_seconds(visible, data, searching),
                                searching.seconds.value_or(HUGE_VAL) * busy_cores(engine.job)));
  }
  return {search::find_network(visible, data, validation, searching, *engine.job.ranks)};
}

}  // namespace

SearchResult search_table(const DataSource& source, const DataSource* validation, const Request& request) {
  check_options(request);
  const EngineOptions& engine = request.engine;
  // The table is gone through twice, which standard input would not allow.
  const auto* file = std::get_if<std::string>(&source);
  std::optional<DataTable> table =
      file != nullptr ? DataTable{*file, read_file(*file)} : std::get<DataTable>(source);
  Survey survey = survey_table(*table, request.reading, request.roles, search::kMostColumns);
  if (engine.on_note) std::ranges::for_each(survey.notes, engine.on_note);
  const Dataset data = read_data(*table, survey.network, survey.reading).data;
  table.reset();
  std::optional<Dataset> held_out;
  if (validation != nullptr)
    held_out = load_data(*validation, survey.network, survey.reading.to(Purpose::Validate), engine);

  SearchResult found = (request.lasso ? fit_lasso : find_by_moves)(survey.network, data,
                                                                   held_out ? &*held_out : nullptr, request);
  found.survey = std::move(survey);
  found.weight_kind = data.weight_kind;
  found.observations = learn::Observations(data).effective_count();
  return found;
}

}  // namespace bmc
