#include "compiler/query/search.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/query/long_job.hpp"
#include "runtime/learn/folds.hpp"
#include "runtime/support/files.hpp"

namespace bmc {

SearchResult search_table(const DataSource& source, const DataSource* validation, const Request& request) {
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

  search::SearchOptions searching = request.searching;
  searching.on_note = engine.on_note;
  if (engine.on_estimate) {
    engine.on_estimate(std::min(search::expected_seconds(survey.network, data, searching),
                                searching.seconds.value_or(HUGE_VAL) * busy_cores(engine.job)));
  }
  return {search::find_network(survey.network, data, held_out ? &*held_out : nullptr, searching),
          std::move(survey), data.weight_kind, learn::Observations(data).effective_count()};
}

}  // namespace bmc
