#include "compiler/driver/commands.hpp"
#include "compiler/driver/csv_output.hpp"
#include "compiler/driver/report.hpp"
#include "runtime/learn/likelihood.hpp"

namespace bmc::driver {
namespace {

using gibbs::Estimate;

void write_per_row(AtomicFile& file, const Evaluator& evaluator, const Dataset& data,
                   const Console& console) {
  const std::vector<double> log_p = log_probabilities(evaluator, data, evaluator.network().values.data());
  CsvOutput csv(&file, console);
  csv.text("log_p");
  csv.end_row();
  for (const std::uint32_t row : data.row_of_record) {
    csv.number(log_p[row]);
    csv.end_row();
  }
  csv.flush();
  file.commit();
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
  const auto per_row = open_output(options.per_row, options);
  const Dataset data = load_data(options.data, network, options.reading, console);
  const BuiltEngine built =
      build_engine(network, phases, options.engine, {.missing_outputs = data.complete_rows < data.size()});
  const Evaluator evaluator(*built.engine, network, options.engine.effort());
  const Likelihood likelihood(evaluator, data);
  const Score result = likelihood.score(network.values.data());
  if (per_row) write_per_row(*per_row, evaluator, data, console);

  console.end_progress();
  if (options.json) {
    Json::print(console.out, [&](Json& json) {
      json.text("engine", name_of(built.kind));
      json.flag("exact", built.exact());
      json.count("rows", data.row_of_record.size());
      json.number("total_weight", likelihood.total_weight());
      write_score(json, network, result, false);
      if (!built.exact()) json.object("stderr", [&] { write_score(json, network, result, true); });
    });
    return;
  }
  const auto show = [](Estimate estimate) { return shown(estimate.value, estimate.error); };
  Table table{{"loss", shown(result.loss.total, result.loss.total_error)},
              {"information gain",
               result.information_gain ? show(*result.information_gain) : "not defined: cells are missing"}};
  if (result.divergence) table.push_back({"divergence", show(*result.divergence)});
  table.push_back({"rows", std::to_string(data.row_of_record.size())});
  if (options.reading.weight_column) table.push_back({"total weight", shown(likelihood.total_weight())});
  table.push_back(
      {"engine", fmt::format("{} ({})", name_of(built.kind), built.exact() ? "exact" : "sampled")});
  print_table(console.out, table);
}

}  // namespace bmc::driver
