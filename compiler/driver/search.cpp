#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/driver/signals.hpp"
#include "compiler/driver/training_report.hpp"
#include "compiler/plot/network.hpp"
#include "grammar/words.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {
namespace {

std::string plot(const SearchResult& found, const Options& options) {
  const std::string title = fmt::format("The search for {}", found.network.name);
  if (found.all_pairs)
    return plot::plot_svg(title, "", {panel_of_path(found.all_pairs->training, options)},
                          plot::draw_network(found.network));
  plot::Curve path{.marked = true};
  for (const search::Stage& stage : found.path) {
    if (stage.edges == found.edges && stage.hidden == hidden_count(found.network))
      path.chosen = path.points.size();
    path.points.emplace_back(stage.edges, stage.validation_loss);
  }
  return plot::plot_svg(title, "edges", {{"validation loss", {path}}}, plot::draw_network(found.network));
}

std::string summary_of(const SearchResult& found) {
  const std::size_t hidden = hidden_count(found.network);
  const std::span states = std::span(found.network.state_counts).last(hidden);
  const bool has_classes = std::ranges::any_of(states, [](int count) { return count > 2; });
  return fmt::format("{}, {}{} and width {}", counted(found.edges, "edge"), counted(hidden, "hidden unit"),
                     has_classes ? fmt::format(" ({} states)", fmt::join(states, ", ")) : "", found.width);
}

void save(const SearchResult& found, const Options& options) {
  std::string heading = fmt::format("Found by bmc search: {}.", summary_of(found));
  if (found.loss) {
    heading += fmt::format(
        "\nLoss {:.6f}{}.", *found.loss,
        found.validation_loss ? fmt::format(", validation loss {:.6f}", *found.validation_loss) : "");
  }
  std::string table;
  if (!options.table.empty()) write_parameter_table(CsvOutput(table), found.all_pairs.value(), options);
  save_outputs({{options.output, network_source(found.network, heading)}, {options.table, std::move(table)}},
               options);
  if (!options.plot.empty()) save_outputs({{options.plot, plot(found, options)}}, options);
}

void print_search(std::ostream& out, const SearchResult& found, const Options& options) {
  const std::optional<TrainedModel>& lasso = found.all_pairs;
  TextTable report{{"network", summary_of(found)},
                   lasso ? row_of_loss(*lasso) : std::vector<std::string>{"loss", shown(found.loss.value())}};
  if (found.validation_loss) report.push_back({"validation loss", shown(*found.validation_loss)});
  if (lasso) {
    report.push_back({"weights", fmt::format("log odds ratios, refitted by {}",
                                             lasso->pseudo_loss ? "pseudolikelihood" : "exact likelihood")});
  }
  report.push_back({"stopped", fmt::format("{}, after {}", name_of(found.stop_reason),
                                           counted(found.moves, lasso ? "step" : "move"))});
  if (!lasso) report.push_back({"cost", fmt::format("{:.0f} joint states for a row", found.cost)});
  if (options.reading.weight_column) report.push_back(row_of_weights(found.weight_kind, found.observations));
  report.push_back(row_of_on_states(found.network));
  report.push_back({"saved to", options.output});
  print_table(out, report);
  if (lasso) print_parameters(out, *lasso, options);
}

}  // namespace

void search(const Options& options, const Console& console) {
  if (!options.table.empty() && !options.lasso) throw UsageError("--table needs --lasso");
  std::optional<Interruption> interruption(std::in_place, "the search was interrupted before it began");
  Request request = options;
  request.searching.interrupted = Interruption::raised;
  request.searching.on_progress = [&](const search::Stage& best, std::size_t moves) {
    console.progress([&] {
      return fmt::format("move {}: {} edges, {} hidden, validation loss {:.4f} (Ctrl-C saves it)", moves,
                         best.edges, best.hidden, best.validation_loss);
    });
  };
  request.training.on_resample = progress_of_resamples(console, options.training.bootstrap);
  const DataSource validation = options.validation;
  SearchResult found =
      search_table(options.data, options.validation.empty() ? nullptr : &validation, request);
  console.end_progress();

  if (!is_stream(options.output))
    found.network.name = syntax::identifier_from(std::filesystem::path(options.output).stem());
  save(found, options);
  interruption.reset();

  if (found.all_pairs) {
    for (const std::string& warning : found.all_pairs->training.warnings) console.note(warning, "warning");
  }
  if (options.json) return print_json(options, console, [&](Fields& fields) { write_search(fields, found); });
  print_search(console.out, found, options);
}

}  // namespace bmc::driver
