#include <cmath>
#include <numbers>

#include "compiler/driver/commands.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/driver/signals.hpp"
#include "runtime/model/spelling.hpp"

namespace bmc::driver {
namespace {

std::string shown_state(const Network& network, UnitId unit, double value) {
  const Spelling* own = own_spelling(network, unit);
  return own != nullptr && network.is_categorical(unit) ? own->labels[Network::state_of(value)]
                                                        : shown(value);
}

void print_state(std::ostream& out, const Network& network, std::span<const double> state) {
  TextTable table{{"unit", "state"}};
  for (UnitId unit = 0; unit < state.size(); ++unit)
    table.push_back({network.unit_name(unit), shown_state(network, unit, state[unit])});
  print_table(out << '\n', table);
}

void print_ranking(std::ostream& out, const Network& network, std::span<const StateWithEnergy> states) {
  TextTable table{{"rank", "energy"}};
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) table[0].push_back(network.unit_name(unit));
  for (const StateWithEnergy& each : states) {
    table.push_back({std::to_string(table.size()), shown(each.energy)});
    for (UnitId unit = 0; unit < each.state.size(); ++unit)
      table.back().push_back(shown_state(network, unit, each.state[unit]));
  }
  out << '\n';
  print_table(out, table);
}

}  // namespace

void map(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Network& network = model.network;
  const std::vector<double> clamps = load_clamps(options, model);
  EngineOptions engine = options.engine;
  engine.goal.interrupted = Interruption::raised;
  const StateQueries queries(network, clamps, engine, asks_for(options.best));
  // An exact job has no best so far, so a signal ends it as usual.
  std::optional<Interruption> interruption;
  if (!queries.exact()) interruption.emplace("the search was interrupted before it began");
  const LeastEnergy least = queries.least_energy(clamps, options.best);
  if (interruption && Interruption::raised()) console.note("interrupted; this is the best state so far");
  interruption.reset();
  if (const std::optional<double> target = engine.goal.energy;
      target && least.energy > *target + (1e-12 * std::abs(*target))) {
    console.note(fmt::format("the target of {} was not reached", *target));
  }
  const GroundState& found = least.found;
  const bool is_cut = format_of_network(options) == formats::Format::MaxCut;
  if (options.json) {
    return print_json(options, console, [&](Fields& fields) {
      write_least_energy(fields, network, least, queries.engine(), is_cut);
    });
  }
  TextTable table{{"energy", fmt::format("{} ({})", shown(least.energy),
                                         queries.exact() ? "proved least"
                                                         : "the least that the search found; not exact")}};
  if (is_cut) table.push_back({"cut", shown(cut_of(network, found.state))});
  if (found.seconds_to_best)
    table.push_back({"found after", fmt::format("{:.3g} s", *found.seconds_to_best)});
  if (found.log_count) {
    table.push_back({"ground states", found.count
                                          ? std::to_string(*found.count)
                                          : fmt::format("10^{:.6f}", *found.log_count / std::numbers::ln10)});
  } else {
    table.push_back({"ground states", fmt::format("not counted: {}", least.why_not_counted)});
  }
  if (const std::string labels = on_labels(network, network.visible_units()); !labels.empty())
    table.push_back({"1 stands for", labels});
  print_table(console.out, table);
  if (options.best > 0) return print_ranking(console.out, network, least.lowest);
  if (!network.is_ising()) return print_state(console.out, network, found.state);
  print_numbers(console.out, "unit", "state", found.state, {},
                std::bind_front(&Network::unit_name, &network));
}

}  // namespace bmc::driver
