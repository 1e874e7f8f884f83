// The one function of libbmc_gibbs. The libraries of sampled networks forward their calls to it.
#include "runtime/abi/description.hpp"

extern "C" __attribute__((visibility("default"))) int bmc_gibbs_evaluate(const char* description,
                                                                         int (*exact_log_z)(const bmc_call*),
                                                                         int is_loss,
                                                                         const bmc_call* call) noexcept {
  if (call == nullptr) return BMC_ERROR_CALL;
  try {
    const std::optional<bmc::Description> decoded = bmc::decode(description);
    if (!decoded) return BMC_ERROR_RUNTIME;
    const bmc::gibbs::SamplingEngine engine(
        decoded->network, decoded->method,
        {[=](const bmc_call& part) { return exact_log_z(&part); }, decoded->exact});
    return engine.try_evaluate(is_loss != 0 ? bmc::Quantity::Loss : bmc::Quantity::LogZ, *call);
  } catch (const std::exception&) {
    return BMC_ERROR_RUNTIME;
  }
}
