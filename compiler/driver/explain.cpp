#include "compiler/driver/commands.hpp"
#include "compiler/driver/outputs.hpp"
#include "compiler/explain/dot.hpp"
#include "compiler/explain/formulas.hpp"
#include "compiler/plot/network.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {

void explain(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  if (!options.plot.empty()) return save_outputs({{options.plot, plot::network_svg(network)}}, options);
  // Formulas need tables, which a library also prefers to the planar solver.
  const std::vector<plan::Phase> phases =
      choose_strategy(network, {.for_library = true, .needs_exact = true}, options.engine.budget()).phases;
  if (options.dot) {
    console.out << bmc::explain::dot(network, phases.front());
    return;
  }
  for (const plan::Phase& phase : phases) {
    if (!phase.plan)
      throw NoAnswer(fmt::format("there are no formulas with {}: {}", phase.name, phase.reason));
  }
  console.out << bmc::explain::notation(network);
  for (std::size_t index = 0; index < phases.size(); ++index) {
    console.out << fmt::format("\n== Phase: {} ==\n\n", phases[index].name)
                << (repeats_previous(phases, index) ? "The same units are free as in the phase before.\n"
                                                    : bmc::explain::formulas(network, phases[index]));
  }
}

}  // namespace bmc::driver
