#include <numbers>

#include "compiler/driver/commands.hpp"
#include "compiler/driver/report.hpp"
#include "runtime/model/spelling.hpp"

namespace bmc::driver {

void map(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Network& network = model.network;
  const std::vector<double> clamps = load_clamps(options, model);
  const StateQueries queries(network, clamps, options.engine);
  const LeastEnergy least = queries.least_energy(clamps);
  const GroundState& found = least.found;
  const bool is_cut = format_of_network(options) == formats::Format::MaxCut;
  if (options.json) {
    return print_json(options, console, [&](Fields& fields) {
      write_least_energy(fields, network, least, queries.engine(), is_cut);
    });
  }
  TextTable table{{"energy", fmt::format("{} ({})", shown(least.energy),
                                         queries.exact() ? "proved least"
                                                         : "the least that annealing found; not exact")}};
  if (is_cut) table.push_back({"cut", shown(cut_of(network, found.state))});
  if (found.log_count) {
    table.push_back({"ground states", found.count
                                          ? std::to_string(*found.count)
                                          : fmt::format("10^{:.6f}", *found.log_count / std::numbers::ln10)});
  }
  if (const std::string labels = on_labels(network, network.visible_units()); !labels.empty())
    table.push_back({"1 stands for", labels});
  print_table(console.out, table);
  print_numbers(console.out, "unit", "state", found.state, {},
                std::bind_front(&Network::unit_name, &network));
}

}  // namespace bmc::driver
