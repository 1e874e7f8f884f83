#include <algorithm>

#include "compiler/driver/commands.hpp"
#include "compiler/driver/report.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {
namespace {

using plan::Phase;

constexpr std::size_t kCoreUnitsShown = 20;

std::size_t slices_of(const Phase& phase) {
  return phase.plan && phase.plan->wide ? phase.plan->wide->slices() : 1;
}

double work_of(const Phase& phase) {
  return phase.plan ? phase.plan->total_work() : phase.work;
}

void write_cost(Json& json, std::initializer_list<const Phase*> phases) {
  double work = 0;
  std::optional<double> memory;
  for (const Phase* phase : phases) {
    work += work_of(*phase);
    if (phase->plan) memory = std::max(memory.value_or(0), phase->plan->table_bytes());
  }
  json.number("work", work);
  json.number("memory", memory);
}

void write_verdict(Json& json, const Network& network, bool decimatable, EngineKind engine,
                   std::uint32_t width, const std::vector<UnitId>& core) {
  json.flag("decimatable", decimatable);
  json.text("engine", name_of(engine));
  json.count("width", width);
  json.array("core", [&] {
    for (const UnitId unit : core) json.text("", network.unit_name(unit));
  });
}

void print_json(std::ostream& out, const Network& network, const std::vector<Phase>& phases,
                const plan::Strategy& queries) {
  std::vector<UnitId> core;
  std::ranges::set_union(phases.front().core, phases.back().core, std::back_inserter(core));
  Json::print(out, [&](Json& json) {
    json.count("units", network.unit_count());
    json.count("edges", network.edges.size());
    json.count("parameters", network.values.size());
    write_verdict(json, network, decimatable(phases), engine_of(phases), width_of(phases), core);
    write_cost(json, {&phases.front(), &phases.back()});
    json.object("queries", [&] {
      json.text("engine", name_of(queries.engine()));
      json.count("width", width_of(queries.phases));
      json.number("seconds", queries.seconds);
    });
    json.array("phases", [&] {
      for (const Phase& phase : phases) {
        json.object("", [&] {
          json.text("name", phase.name);
          write_verdict(json, network, phase.decimatable(), phase.engine(), phase.width, phase.core);
          write_cost(json, {&phase});
          json.count("slices", slices_of(phase));
          json.text("reason", phase.reason);
        });
      }
    });
  });
}

void print_core(std::ostream& out, const Network& network, const Phase& phase, const EngineOptions& options) {
  out << fmt::format(
      "\nWith {}, decimation stops at a core of {}.\n"
      "Counting the bias, each has four neighbours or more, or three whose joining would not help:\n"
      "no order of the series and star-triangle rules removes them all.\n",
      phase.name, counted(phase.core.size(), "unit"));
  const auto name = [&](std::size_t position) { return network.unit_name(phase.core[position]); };
  Table table;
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
  if (!phase.plan) {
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
  const plan::Budget budget = options.engine.budget();
  const plan::Strategy queries =
      choose_strategy(network, {.zero_edges = plan::Workload::ZeroEdges::Measured}, budget);
  const std::vector<Phase> phases =
      queries.pruning ? choose_strategy(network, {}, budget).phases : queries.phases;
  if (options.json) return print_json(console.out, network, phases, queries);

  console.out << fmt::format("{}: {}, {}, {}; {}\n\n", network.name, counted(network.unit_count(), "unit"),
                             counted(network.edges.size(), "edge"),
                             counted(network.values.size(), "parameter"),
                             decimatable(phases) ? "decimatable" : "not decimatable");
  Table table{{"phase", "decimatable", "width", "joint states", "table memory", "engine"}};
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
    console.out << fmt::format(
        "\nThat is for training and compiling. Queries leave out {} of weight 0, and are exact at width "
        "{}.\n",
        counted(network.edges.size() - queries.pruning->kept.size(), "edge"), width_of(queries.phases));
  }
}

}  // namespace bmc::driver
