#include "compiler/query/infer.hpp"

#include "compiler/driver/commands.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/sema/arguments.hpp"

namespace bmc::driver {

void infer(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Network& network = model.network;
  const Inference result = bmc::infer(network, sema::read_clamps(options.clamps, model), options.engine);

  const NameOf unit = std::bind_front(&Network::unit_name, &network);
  const NameOf edge = std::bind_front(&Network::edge_name, &network);
  const NameOf parameter = std::bind_front(&Network::parameter_name, &network);
  if (options.json) {
    Json::print(console.out, [&](Json& json) {
      json.text("engine", name_of(result.engine));
      json.flag("exact", true);
      json.number("log_z", result.log_z);
      json.numbers("means", result.means, unit);
      json.numbers("correlations", result.correlations, edge);
      json.numbers("gradient", result.gradient, parameter);
    });
    return;
  }
  console.out << fmt::format("log Z = {} (exact, engine: {})\n", shown(result.log_z), name_of(result.engine));
  print_numbers(console.out, "unit", "mean", result.means, unit);
  print_numbers(console.out, "pair", "correlation", result.correlations, edge);
  print_numbers(console.out, "parameter", "gradient of log Z", result.gradient, parameter);
}

}  // namespace bmc::driver
