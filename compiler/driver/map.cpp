#include <cmath>
#include <numbers>

#include "compiler/driver/commands.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/query/conditioned.hpp"
#include "runtime/network/spelling.hpp"

namespace bmc::driver {
namespace {

// The weight of the edges between the two sides. A max-cut file's weights are the negatives of ours.
double cut_of(const Network& network, const std::vector<double>& state) {
  Compensated cut;
  for (const Edge& edge : network.edges)
    cut += state[edge.a] == state[edge.b] ? 0 : -edge.weight.value(network.values.data());
  return cut.value();
}

}  // namespace

void map(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Network& network = model.network;
  const std::vector<double> clamps = load_clamps(options, model, console);
  const StateQueries queries(network, clamps, options.engine);
  const LeastEnergy least = queries.least_energy(clamps);
  const GroundState& found = least.found;
  const bool is_cut = format_of_network(options) == formats::Format::MaxCut;
  const NameOf unit = std::bind_front(&Network::unit_name, &network);

  if (options.json) {
    Json::print(console.out, [&](Json& json) {
      json.text("engine", name_of(queries.engine()));
      json.flag("exact", queries.exact());
      write_ranks(json, options);
      json.number("energy", least.energy);
      if (is_cut) json.number("cut", cut_of(network, found.state));
      found.count ? json.count("ground_states", *found.count) : json.number("ground_states", std::nullopt);
      json.number("log_ground_states", found.log_count);
      json.numbers("state", found.state, unit);
    });
    return;
  }
  Table table{{"energy",
               fmt::format("{} ({})", shown(least.energy),
                           queries.exact() ? "proved least" : "the least that annealing found; not exact")}};
  if (is_cut) table.push_back({"cut", shown(cut_of(network, found.state))});
  if (found.log_count) {
    table.push_back({"ground states", found.count
                                          ? std::to_string(*found.count)
                                          : fmt::format("10^{:.6f}", *found.log_count / std::numbers::ln10)});
  }
  if (const std::string labels = on_labels(network, network.visible_units()); !labels.empty())
    table.push_back({"1 stands for", labels});
  print_table(console.out, table);
  print_numbers(console.out, "unit", "state", found.state, {}, unit);
}

}  // namespace bmc::driver
