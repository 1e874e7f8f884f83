#include "runtime/engine.hpp"

#include "runtime/support/error.hpp"

namespace bmc {

std::string_view name_of(EngineKind kind) {
  if (kind == EngineKind::Decimation) return "decimation";
  return kind == EngineKind::Table ? "table" : "gibbs";
}

void Engine::evaluate(Quantity quantity, const bmc_call& call) const {
  const int code = try_evaluate(quantity, call);
  if (code == BMC_ERROR_RANGE) throw InputError(bmc_error_text(code));
  if (code != BMC_OK) throw std::logic_error(bmc_error_text(code));
}

bmc_call default_call(const Network& network, const Workspace& workspace) {
  return {.size = sizeof(bmc_call),
          .params = network.values.data(),
          .temperature = network.temperature,
          .rows = 1,
          .workspace = workspace.get()};
}

}  // namespace bmc
