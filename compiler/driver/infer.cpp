#include "compiler/query/infer.hpp"

#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/sema/arguments.hpp"
#include "runtime/network/spelling.hpp"

namespace bmc::driver {
namespace {

class Printer {
 public:
  Printer(const Network& network, const Inference& result)
      : result_(result),
        moments_(result.moments),
        exact_(!result.errors),
        errors_(result.errors.value_or(Quantities{})),
        on_labels_(on_labels(network, network.visible_units())),
        unit_(std::bind_front(&Network::unit_name, &network)),
        parameter_(std::bind_front(&Network::parameter_name, &network)),
        pair_([&](std::size_t index) {
          if (index < network.edges.size()) return network.edge_name(index);
          const auto [a, b] = result.other_pairs[index - network.edges.size()];
          return network.pair_name(a, b);
        }) {}

  void write(Json& json) const {
    json.text("engine", name_of(result_.engine));
    json.flag("exact", exact_);
    write_quantities(json, result_, &gibbs::SampledMoments::value);
    if (!exact_)
      json.object("stderr", [&] { write_quantities(json, errors_, &gibbs::SampledMoments::error); });
  }

  void print(std::ostream& out) const {
    out << fmt::format("log Z = {} ({}, engine: {})\n", shown(result_.log_z, errors_.log_z),
                       result_.engine == EngineKind::Gibbs ? "sampled" : "exact", name_of(result_.engine));
    if (!on_labels_.empty()) out << fmt::format("1 stands for {}\n", on_labels_);
    if (moments_) {
      Table table{{moments_->error.energy.mean > 0 ? "(sampled)" : "", "mean", "variance"}};
      for (const auto& [name, spread] : kSpreads) {
        const Spread value = moments_->value.*spread;
        const Spread error = moments_->error.*spread;
        table.push_back({name, shown(value.mean, error.mean), shown(value.variance, error.variance)});
      }
      print_table(out << '\n', table);
    }
    print_numbers(out, "unit", "mean", result_.means, errors_.means, unit_);
    print_numbers(out, "pair", "correlation", result_.correlations, errors_.correlations, pair_);
    print_numbers(out, "parameter", "gradient of log Z", result_.gradient, errors_.gradient, parameter_);
  }

 private:
  static constexpr std::array kSpreads{std::pair{"energy", &Moments::energy},
                                       std::pair{"magnetization", &Moments::magnetization}};

  void write_quantities(Json& json, const Quantities& quantities,
                        Moments gibbs::SampledMoments::* part) const {
    json.number("log_z", quantities.log_z);
    json.numbers("means", quantities.means, unit_);
    json.numbers("correlations", quantities.correlations, pair_);
    json.numbers("gradient", quantities.gradient, parameter_);
    if (!moments_) return;
    for (const auto& [name, member] : kSpreads) {
      const Spread spread = (*moments_).*part.*member;
      json.object(name, [&] {
        json.number("mean", spread.mean);
        json.number("variance", spread.variance);
      });
    }
  }

  const Inference& result_;
  const std::optional<gibbs::SampledMoments>& moments_;
  bool exact_;
  Quantities errors_;
  std::string on_labels_;
  NameOf unit_;
  NameOf parameter_;
  NameOf pair_;
};

}  // namespace

void infer(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Network& network = model.network;
  const std::vector<double> clamps = load_clamps(options, model, console);
  const Inference result =
      bmc::infer(network, clamps, options.engine, sema::read_pairs(options.pairs, model), options.moments);
  save_outputs({{options.partition_file, formats::partition_result(result.log_z)},
                {options.marginal_file,
                 options.marginal_file.empty() ? "" : formats::marginal_result(network, result.means)}},
               options);

  console.end_progress();
  const Printer printer(network, result);
  if (options.json) {
    Json::print(console.out, [&](Json& json) {
      write_ranks(json, options);
      printer.write(json);
    });
  } else {
    printer.print(console.out);
  }
}

}  // namespace bmc::driver
