#include "compiler/driver/csv_output.hpp"
#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"

namespace bmc::driver {
namespace {

std::string per_row_table(const std::vector<double>& log_p) {
  std::string text;
  CsvOutput csv(text);
  csv.header({"log_p"});
  for (const double value : log_p) {
    csv.number(value);
    csv.end_row();
  }
  csv.flush();
  return text;
}

}  // namespace

void score(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  ReadOptions reading = options.reading.to(Purpose::Score);
  if (choose_sharing(options, network) == Sharing::Rows) reading.job = options.engine.job;
  const Dataset data = load_data(options.data, network, reading, options.engine);
  const Scoring result = bmc::score(network, data, !options.per_row.empty(), options.engine);
  save_outputs({{options.per_row, per_row_table(result.log_p)}}, options);

  console.end_progress();
  if (options.json)
    return print_json(options, console, [&](Fields& fields) { write_score(fields, network, result); });
  const auto show = [](Estimate estimate) { return shown(estimate.value, estimate.error); };
  TextTable table{{"loss", shown(result.loss.total, result.loss.total_error)},
                  {"information gain", result.information_gain ? show(*result.information_gain)
                                                               : "not defined: cells are missing"}};
  if (result.divergence) table.push_back({"divergence", show(*result.divergence)});
  table.push_back({"rows", std::to_string(result.rows)});
  if (options.reading.weight_column) table.push_back({"total weight", shown(result.total_weight)});
  table.push_back(
      {"engine", fmt::format("{} ({})", name_of(result.engine), result.exact() ? "exact" : "sampled")});
  print_table(console.out, table);
}

}  // namespace bmc::driver
