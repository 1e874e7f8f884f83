#include <algorithm>

#include "compiler/driver/commands.hpp"
#include "compiler/driver/report.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {
namespace {

using plan::Phase;

constexpr std::size_t kCoreUnitsShown = 20;

void print_core(std::ostream& out, const Network& network, const Phase& phase, const EngineOptions& options) {
  out << fmt::format(
      "\nWith {}, decimation stops at a core of {}.\n{}"
      "Counting the bias, each {}has four neighbours or more, or three whose joining would not help:\n"
      "no order of the series and star-triangle rules removes them all.\n",
      phase.name, counted(phase.core.size(), "unit"),
      network.is_ising()
          ? ""
          : "No rule removes a unit that has many states, or is in a longer term or a forbidden product.\n",
      network.is_ising() ? "" : "other unit ");
  const auto name = [&](std::size_t position) { return network.unit_name(phase.core[position]); };
  TextTable table;
  for (std::size_t position = 0; position < std::min(phase.core.size(), kCoreUnitsShown); ++position) {
    std::vector<std::uint32_t> neighbours = phase.core_graph[position];
    std::ranges::sort(neighbours);
    table.push_back(
        {"  " + name(position), fmt::format("-- {}{}", phase.core_touches_bias[position] ? "the bias, " : "",
                                            listed(neighbours, name, 8))});
  }
  print_table(out, table);
  if (phase.core.size() > kCoreUnitsShown)
    out << fmt::format("  and {} more, which --json lists\n", phase.core.size() - kCoreUnitsShown);
  if (phase.planar) {
    out << "It lies in a plane or a torus, so Pfaffians solve it exactly.\n";
  } else if (!phase.plan) {
    out << fmt::format("{}: {}.\n", options.budget().may_sample() ? "It is sampled" : "It has no engine",
                       phase.reason);
  } else if (slices_of(phase) > 1) {
    out << fmt::format("Table steps solve it exactly, in {} slices to fit the memory.\n", slices_of(phase));
  } else {
    out << "Table steps solve it exactly.\n";
  }
}

}  // namespace

void check(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  const Verdict verdict = bmc::check(network, options.engine);
  if (options.json)
    return print_json(options, console, [&](Fields& fields) { write_check(fields, network, verdict); });
  const auto& [phases, queries] = verdict;

  std::string joins = counted(network.edges.size(), "edge");
  if (network.joint_term_count() > 0) joins += ", " + counted(network.joint_term_count(), "term");
  if (!network.forbidden.empty()) joins += ", " + counted(network.forbidden.size(), "forbidden product");
  console.out << fmt::format("{}: {}, {}, {}; {}\n\n", network.name, counted(network.unit_count(), "unit"),
                             joins, counted(network.values.size(), "parameter"),
                             decimatable(phases) ? "decimatable" : "not decimatable");
  TextTable table{{"phase", "decimatable", "width", "joint states", "table memory", "engine"}};
  for (const Phase& phase : phases) {
    table.push_back(
        {std::string(phase.name), phase.decimatable() ? "yes" : "no", std::to_string(phase.width),
         fmt::format("{:.3g}", work_of(phase)),
         phase.plan && phase.plan->table_bytes() > 0 ? shown_bytes(phase.plan->table_bytes()) : "-",
         std::string(name_of(phase.engine())),
         phase.needed_to_learn ? "" : "(only for the information gain)"});
  }
  print_table(console.out, table);
  for (std::size_t index = 0; index < phases.size(); ++index) {
    if (!phases[index].decimatable() && !repeats_previous(phases, index))
      print_core(console.out, network, phases[index], options.engine);
  }
  if (queries.pruning) {
    const std::size_t terms = network.terms.size() - queries.pruning->network.terms.size();
    console.out << fmt::format(
        "\nThat is for training and compiling. Queries leave out {} of weight 0, and are exact at width "
        "{}.\n",
        counted(network.edges.size() - queries.pruning->kept.size() + terms, terms > 0 ? "term" : "edge"),
        width_of(queries.phases));
  } else if (queries.engine() == EngineKind::Planar && engine_of(phases) != EngineKind::Planar) {
    console.out << "\nThat is for training and compiling. Queries leave out the weights and biases of 0, and "
                   "are exact by the planar engine.\n";
  }
}

}  // namespace bmc::driver
