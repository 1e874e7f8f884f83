#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/driver/signals.hpp"
#include "compiler/driver/training_report.hpp"
#include "compiler/plot/chart.hpp"
#include "compiler/plot/network.hpp"
#include "grammar/words.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {
namespace {

std::string plot(const search::Found& found) {
  plot::Curve path{.marked = true};
  for (const search::Stage& stage : found.path) path.points.emplace_back(stage.edges, stage.validation_loss);
  return plot::plot_svg(fmt::format("The search for {}", found.network.name), "edges",
                        {{"validation loss", {path}}}, plot::draw_network(found.network));
}

}  // namespace

void search(const Options& options, const Console& console) {
  std::optional<Interruption> interruption(std::in_place, "the search was interrupted before it began");
  Request request = options;
  request.searching.interrupted = Interruption::raised;
  request.searching.on_progress = [&](const search::Stage& best, std::size_t moves) {
    console.progress([&] {
      return fmt::format("move {}: {} edges, {} hidden, validation loss {:.4f} (Ctrl-C saves it)", moves,
                         best.edges, best.hidden, best.validation_loss);
    });
  };
  const DataSource validation = options.validation;
  SearchResult found =
      search_table(options.data, options.validation.empty() ? nullptr : &validation, request);
  console.end_progress();

  const std::string summary = fmt::format("{}, {} and width {}", counted(found.edges, "edge"),
                                          counted(hidden_count(found.network), "hidden unit"), found.width);
  if (!is_stream(options.output))
    found.network.name = syntax::identifier_from(std::filesystem::path(options.output).stem());
  const std::string heading = fmt::format("Found by bmc search: {}.\nLoss {:.6f}, validation loss {:.6f}.",
                                          summary, found.loss, found.validation_loss);
  save_outputs({{options.output, network_source(found.network, heading)}}, options);
  if (!options.plot.empty()) save_outputs({{options.plot, plot(found)}}, options);
  interruption.reset();

  if (options.json) return print_json(options, console, [&](Fields& fields) { write_search(fields, found); });
  TextTable report{
      {"network", summary},
      {"loss", shown(found.loss)},
      {"validation loss", shown(found.validation_loss)},
      {"stopped", fmt::format("{}, after {}", name_of(found.stop_reason), counted(found.moves, "move"))}};
  if (options.reading.weight_column) report.push_back(row_of_weights(found.weight_kind, found.observations));
  report.push_back(row_of_on_states(found.network));
  report.push_back({"saved to", options.output});
  print_table(console.out, report);
}

}  // namespace bmc::driver
