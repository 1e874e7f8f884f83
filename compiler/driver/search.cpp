#include "compiler/driver/network_plot.hpp"
#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/driver/signals.hpp"
#include "compiler/driver/training_report.hpp"
#include "grammar/words.hpp"
#include "runtime/learn/folds.hpp"
#include "runtime/network/source_text.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {
namespace {

std::size_t hidden_count(const Network& network) {
  return std::ranges::count(network.roles, Role::Hidden);
}

std::string plot(const search::Found& found) {
  Curve path{.marked = true};
  for (const search::Stage& stage : found.path) path.points.emplace_back(stage.edges, stage.validation_loss);
  return plot_svg(fmt::format("The search for {}", found.network.name), "edges",
                  {{"validation loss", {path}}}, draw_network(found.network));
}

}  // namespace

void write_search(Json& json, const search::Found& found, const Survey& survey) {
  json.count("width", found.width);
  json.number("loss", found.loss);
  json.number("validation_loss", found.validation_loss);
  json.count("edges", found.network.edges.size());
  json.count("hidden", hidden_count(found.network));
  json.count("moves", found.moves);
  json.text("stop_reason", name_of(found.stop_reason));
  write_on_states(json, found.network);
  json.object("left_out", [&] {
    for (const auto& [column, why] : survey.left_out) json.text(column, why);
  });
}

void search(const Options& options, const Console& console) {
  Survey survey;
  const Dataset data = [&] {
    const bmc::Table table{options.data, read_file(options.data)};
    survey = survey_table(table, options.reading, options.roles, search::kMostColumns);
    for (const std::string& note : survey.notes) console.note(note);
    return read_data(table, survey.network, survey.reading).data;
  }();
  std::optional<Dataset> validation;
  if (!options.validation.empty())
    validation = load_data(options.validation, survey.network, survey.reading.to(Purpose::Validate), console);

  std::optional<Interruption> interruption(std::in_place);
  search::SearchOptions searching = options.searching;
  searching.interrupted = Interruption::raised;
  searching.on_note = options.engine.on_note;
  searching.on_progress = [&](const search::Stage& best, std::size_t moves) {
    console.progress([&] {
      return fmt::format("move {}: {} edges, {} hidden, validation loss {:.4f} (Ctrl-C saves it)", moves,
                         best.edges, best.hidden, best.validation_loss);
    });
  };
  search::Found found =
      search::find_network(survey.network, data, validation ? &*validation : nullptr, searching);
  console.end_progress();

  const std::string summary = fmt::format("{}, {} and width {}", counted(found.network.edges.size(), "edge"),
                                          counted(hidden_count(found.network), "hidden unit"), found.width);
  if (!is_stream(options.output))
    found.network.name = syntax::identifier_from(std::filesystem::path(options.output).stem());
  const std::string heading = fmt::format("Found by bmc search: {}.\nLoss {:.6f}, validation loss {:.6f}.",
                                          summary, found.loss, found.validation_loss);
  save_outputs({{options.output, network_source(found.network, heading)}}, options);
  if (!options.plot.empty()) save_outputs({{options.plot, plot(found)}}, options);
  interruption.reset();

  if (options.json) return Json::print(console.out, [&](Json& json) { write_search(json, found, survey); });
  Table report{
      {"network", summary},
      {"loss", shown(found.loss)},
      {"validation loss", shown(found.validation_loss)},
      {"stopped", fmt::format("{}, after {}", name_of(found.stop_reason), counted(found.moves, "move"))}};
  if (options.reading.weight_column)
    report.push_back(row_of_weights(data.weight_kind, learn::Observations(data).effective_count()));
  report.push_back(row_of_on_states(found.network));
  report.push_back({"saved to", options.output});
  print_table(console.out, report);
}

}  // namespace bmc::driver
