#include "compiler/query/score.hpp"
#include "compiler/driver/csv_output.hpp"
#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"

namespace bmc::driver {
namespace {

using gibbs::Estimate;

std::string per_row_table(const std::vector<double>& log_p) {
  std::string text;
  CsvOutput csv(text);
  csv.text("log_p");
  csv.end_row();
  for (const double value : log_p) {
    csv.number(value);
    csv.end_row();
  }
  csv.flush();
  return text;
}

void write_score(Json& json, const Network& network, const Score& score, bool errors) {
  const auto part = [&](const std::optional<Estimate>& estimate) {
    return estimate ? std::optional(errors ? estimate->error : estimate->value) : std::nullopt;
  };
  json.number("loss", errors ? score.loss.total_error : score.loss.total);
  json.number("information_gain", part(score.information_gain));
  json.number("divergence", part(score.divergence));
  json.numbers("gradient", errors ? score.loss.gradient_errors : score.loss.gradient,
               std::bind_front(&Network::parameter_name, &network));
}

}  // namespace

void score(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  const std::vector<plan::Phase> phases = plan_network(network, options.engine);
  ReadOptions reading = options.reading.to(Purpose::Score);
  if (choose_sharing(options, network) == Sharing::Rows) reading.job = options.engine.job;
  const Dataset data = load_data(options.data, network, reading, console);
  const Scoring result = bmc::score(network, phases, data, !options.per_row.empty(), options.engine);
  const bool exact = result.engine != EngineKind::Gibbs;
  save_outputs({{options.per_row, per_row_table(result.log_p)}}, options);

  console.end_progress();
  if (options.json) {
    Json::print(console.out, [&](Json& json) {
      json.text("engine", name_of(result.engine));
      json.flag("exact", exact);
      write_ranks(json, options);
      json.count("rows", data.filled_records());
      json.number("total_weight", result.total_weight);
      write_score(json, network, result, false);
      if (!exact) json.object("stderr", [&] { write_score(json, network, result, true); });
    });
    return;
  }
  const auto show = [](Estimate estimate) { return shown(estimate.value, estimate.error); };
  Table table{{"loss", shown(result.loss.total, result.loss.total_error)},
              {"information gain",
               result.information_gain ? show(*result.information_gain) : "not defined: cells are missing"}};
  if (result.divergence) table.push_back({"divergence", show(*result.divergence)});
  table.push_back({"rows", std::to_string(data.filled_records())});
  if (options.reading.weight_column) table.push_back({"total weight", shown(result.total_weight)});
  table.push_back({"engine", fmt::format("{} ({})", name_of(result.engine), exact ? "exact" : "sampled")});
  print_table(console.out, table);
}

}  // namespace bmc::driver
