#include "compiler/driver/commands.hpp"
#include "compiler/driver/report.hpp"
#include "runtime/learn/likelihood.hpp"

namespace bmc::driver {

void score(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  const std::vector<plan::Phase> phases = plan_network(network, options.engine);
  const Dataset data = load_data(options.data, network, options.reading, console);
  const BuiltEngine built =
      build_engine(network, phases, {.missing_outputs = data.complete_rows < data.size()});
  const Evaluator evaluator(*built.engine, network);
  const Likelihood likelihood(evaluator, data);
  const Score result = likelihood.score(network.values.data());

  if (options.json) {
    Json::print(console.out, [&](Json& json) {
      json.text("engine", name_of(built.kind));
      json.flag("exact", true);
      json.count("rows", data.row_of_record.size());
      json.number("total_weight", likelihood.total_weight());
      json.number("loss", result.loss);
      json.number("information_gain", result.information_gain);
      json.number("divergence", result.divergence);
      json.numbers("gradient", result.gradient, std::bind_front(&Network::parameter_name, &network));
    });
    return;
  }
  Table table{{"loss", shown(result.loss)},
              {"information gain",
               result.information_gain ? shown(*result.information_gain) : "not defined: cells are missing"}};
  if (result.divergence) table.push_back({"divergence", shown(*result.divergence)});
  table.push_back({"rows", std::to_string(data.row_of_record.size())});
  if (options.reading.weight_column) table.push_back({"total weight", shown(likelihood.total_weight())});
  table.push_back({"engine", fmt::format("{} (exact)", name_of(built.kind))});
  print_table(console.out, table);
}

}  // namespace bmc::driver
