#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/front/sema/arguments.hpp"
#include "runtime/model/spelling.hpp"

namespace bmc::driver {
namespace {

void print_inference(std::ostream& out, const Network& network, const Inference& result) {
  const Quantities errors = result.errors.value_or(Quantities{});
  out << fmt::format("log Z = {} ({}, engine: {})\n", shown(result.log_z, errors.log_z),
                     result.engine == EngineKind::Gibbs ? "sampled" : "exact", name_of(result.engine));
  if (const std::string labels = on_labels(network, network.visible_units()); !labels.empty())
    out << fmt::format("1 stands for {}\n", labels);
  if (result.moments) {
    TextTable table{{result.moments->error.energy.mean > 0 ? "(sampled)" : "", "mean", "variance"}};
    for (const auto& [name, spread] : kSpreads) {
      const Spread value = result.moments->value.*spread;
      const Spread error = result.moments->error.*spread;
      table.push_back({name, shown(value.mean, error.mean), shown(value.variance, error.variance)});
    }
    print_table(out << '\n', table);
  }
  print_numbers(out, "unit", "mean", result.means, errors.means,
                std::bind_front(&Network::unit_name, &network));
  print_numbers(out, "pair", "correlation", result.correlations, errors.correlations,
                correlation_names(network, result));
  print_numbers(out, "parameter", "gradient of log Z", result.gradient, errors.gradient,
                std::bind_front(&Network::parameter_name, &network));
}

}  // namespace

void infer(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Network& network = model.network;
  const std::vector<double> clamps = load_clamps(options, model);
  const Inference result =
      bmc::infer(network, clamps, options.engine, sema::read_pairs(options.pairs, model), options.moments);
  save_outputs({{options.partition_file, formats::partition_result(result.log_z)},
                {options.marginal_file,
                 options.marginal_file.empty() ? "" : formats::marginal_result(network, result.means)}},
               options);

  console.end_progress();
  if (!options.json) return print_inference(console.out, network, result);
  print_json(options, console, [&](Fields& fields) { write_inference(fields, network, result); });
}

}  // namespace bmc::driver
