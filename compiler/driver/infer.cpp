#include <cmath>

#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/front/sema/arguments.hpp"
#include "runtime/model/spelling.hpp"

namespace bmc::driver {
namespace {

// A categorical unit has the probability of each state in place of a mean.
void print_units(std::ostream& out, const Network& network, const Quantities& values,
                 const Quantities& errors) {
  struct Column {
    std::vector<Literal> literals;
    std::vector<double> values;
    std::vector<double> errors;
  };
  Column means;
  Column states;
  const auto add = [&](Column& column, Literal literal, std::vector<double> Quantities::* list,
                       std::size_t index) {
    column.literals.push_back(literal);
    column.values.push_back((values.*list)[index]);
    if (!(errors.*list).empty()) column.errors.push_back((errors.*list)[index]);
  };
  const std::vector<std::size_t> starts = network.state_starts();
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!network.is_categorical(unit)) add(means, {unit}, &Quantities::means, unit);
    for (std::uint32_t state = 0; network.is_categorical(unit) && state < network.state_counts[unit]; ++state)
      add(states, {unit, state}, &Quantities::marginals, starts[unit] + state);
  }
  print_numbers(out, "unit", "mean", means.values, means.errors,
                [&](std::size_t index) { return network.unit_name(means.literals[index].unit); });
  print_numbers(out, "state", "probability", states.values, states.errors, [&](std::size_t index) {
    const Literal literal = states.literals[index];
    const Spelling* own = own_spelling(network, literal.unit);
    return network.product_name({literal}) +
           (own != nullptr ? fmt::format(" ({})", own->labels[literal.state]) : "");
  });
}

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
      table.push_back({name, shown(value.mean, error.mean),
                       std::isnan(value.variance) ? "not available" : shown(value.variance, error.variance)});
    }
    print_table(out << '\n', table);
  }
  print_units(out, network, result, errors);
  print_numbers(out, network.joint_term_count() > 0 ? "term" : "pair", "correlation", result.correlations,
                errors.correlations, correlation_names(network, result));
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
                 options.marginal_file.empty() ? "" : formats::marginal_result(network, result.marginals)}},
               options);

  console.end_progress();
  if (!options.json) return print_inference(console.out, network, result);
  print_json(options, console, [&](Fields& fields) { write_inference(fields, network, result); });
}

}  // namespace bmc::driver
