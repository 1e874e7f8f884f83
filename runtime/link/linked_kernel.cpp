// The one function of libbmc_gibbs. The libraries of sampled and of planar networks forward their calls to
// it.
#include "runtime/link/description.hpp"
#include "runtime/parallel/float_environment.hpp"
#include "runtime/solve/phased_engine.hpp"
#include "runtime/solve/planar/planar_solver.hpp"
#include "runtime/support/memory.hpp"

extern "C" __attribute__((visibility("default"))) int bmc_gibbs_evaluate(const char* description,
                                                                         int (*exact_log_z)(const bmc_call*),
                                                                         int is_loss,
                                                                         const bmc_call* call) noexcept {
  if (call == nullptr) return BMC_ERROR_CALL;
  std::fenv_t callers{};
  std::fegetenv(&callers);
  // The exact part guards itself, and runs the caller's parallel_for in the environment that it finds.
  const auto exact_part = [&](const bmc_call& part) {
    const bmc::ScopedEnvironment environment(&callers);
    return exact_log_z(&part);
  };
  try {
    int code = BMC_ERROR_RUNTIME;
    bmc::in_default_environment([&] {
      const std::optional<bmc::Description> decoded = bmc::decode(description);
      if (!decoded) return;
      static const double memory = bmc::allowed_memory();
      const auto planar = std::make_shared<bmc::planar::PlanarSolver>(decoded->network, nullptr, memory);
      std::shared_ptr<const bmc::Solver> general = planar;
      if (decoded->samples)
        general = std::make_shared<bmc::gibbs::Sampler>(decoded->network, decoded->method);
      bmc::PhasedEngine engine(decoded->network, general);
      engine.assign(decoded->exact, std::make_shared<bmc::KernelSolver>(exact_part));
      engine.assign(decoded->planar, planar);
      code = engine.try_evaluate(is_loss != 0 ? bmc::Quantity::Loss : bmc::Quantity::LogZ, *call);
    });
    return code;
  } catch (const std::exception&) {
    return BMC_ERROR_RUNTIME;
  }
}
