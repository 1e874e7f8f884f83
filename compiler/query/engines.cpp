#include "compiler/query/engines.hpp"

#include "runtime/support/error.hpp"
#include "runtime/support/text.hpp"

namespace bmc {

std::vector<plan::Phase> plan_network(const Network& network, const EngineOptions& options) {
  if (options.choice == EngineChoice::Gibbs) throw NoAnswer("this bmc has no Gibbs engine");
  std::vector<plan::Phase> phases =
      plan::plan_phases(network, {.tables_only = options.choice == EngineChoice::Table});
  for (const plan::Phase& phase : phases) {
    if (options.choice != EngineChoice::Decimation || !phase.needed_to_learn || phase.decimatable()) continue;
    throw InputError(fmt::format("'{}' is not decimatable with {}: no rule removes {}; `bmc check` says why",
                                 network.name, phase.name(),
                                 listed(phase.core, [&](UnitId unit) { return network.unit_name(unit); })));
  }
  return phases;
}

void require_plans(const Network& network, const std::vector<plan::Phase>& phases) {
  for (const plan::Phase& phase : phases) {
    if (phase.plan) continue;
    throw NoAnswer(
        fmt::format("'{}' is too wide to solve exactly: with {}, the best order found has a step with {} "
                    "neighbours, and the limit is {}",
                    network.name, phase.name(), phase.width, plan::kMaxTableWidth));
  }
}

BuiltEngine build_engine(const Network& network, const std::vector<plan::Phase>& phases, Needs needs) {
  require_plans(network, phases);
  codegen::KernelOptions options = codegen::jit_options();
  options.per_row_params = false;
  options.missing_outputs = needs.missing_outputs;
  options.means = needs.means;
  return {codegen::jit_compile(codegen::Kernel(network, phases, options)), plan::engine_of(phases)};
}

}  // namespace bmc
