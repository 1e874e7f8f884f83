#include "compiler/api/jit.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/query/batch.hpp"
#include "compiler/query/request.hpp"
#include "grammar/words.hpp"
#include "runtime/parallel/float_environment.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace bmc {
namespace {

auto with_public_errors(const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const UsageError& error) {
    throw Error(error.what());
  } catch (const NoAnswer& error) {
    throw Error(error.what());
  }
}

Request request_of(std::string name, const JitOptions& options) {
  Request request{.network = std::move(name),
                  .engine = {.choice = options.allow_sampling ? EngineChoice::Auto : EngineChoice::Exact,
                             .max_memory = options.max_memory}};
  for (const auto& [constant, value] : options.defines)
    request.defines.push_back(fmt::format("{}={}", syntax::spell(constant), value));
  return request;
}

}  // namespace

Error::~Error() = default;

struct JitKernel::Compiled {
  Compiled(const Request& request, std::string_view text)
      : network(read_model(request, text).network), kernel(network, request.engine) {}

  static std::shared_ptr<const Compiled> make(std::string name, std::string_view text,
                                              const JitOptions& options) {
    std::shared_ptr<const Compiled> compiled;
    in_default_environment(
        [&] { compiled = std::make_shared<Compiled>(request_of(std::move(name), options), text); });
    return compiled;
  }

  [[nodiscard]] bmc_call defaults() const {
    return {.size = sizeof(bmc_call),
            .params = network.values.data(),
            .temperature = network.temperature,
            .rows = 1};
  }

  void evaluate(Quantity quantity, const bmc_call& given) const {
    if (given.size == 0 || given.size % 8 != 0) throw Error(bmc_error_text(BMC_ERROR_CALL));
    bmc_call call = defaults();
    std::memcpy(&call, &given, std::min(given.size, sizeof call));
    call.size = sizeof call;
    with_public_errors([&] { kernel.evaluate(quantity, call); });
  }

  Network network;
  BatchKernel kernel;
};

JitKernel JitKernel::load(const std::filesystem::path& file, const JitOptions& options) {
  return JitKernel(with_public_errors([&] { return Compiled::make(file, read_file(file), options); }));
}

JitKernel JitKernel::parse(const std::string& text, const JitOptions& options) {
  return JitKernel(with_public_errors([&] { return Compiled::make("model", text, options); }));
}

// clang-format off
bmc_call JitKernel::defaults() const { return compiled_->defaults(); }
void JitKernel::log_z(const bmc_call& call) const { compiled_->evaluate(Quantity::LogZ, call); }
void JitKernel::loss(const bmc_call& call) const { compiled_->evaluate(Quantity::Loss, call); }
bool JitKernel::exact() const { return compiled_->kernel.exact(); }
const std::vector<double>& JitKernel::default_params() const { return compiled_->network.values; }
std::vector<std::string> JitKernel::param_names() const { return compiled_->network.parameter_names(); }
std::vector<std::string> JitKernel::unit_names() const { return compiled_->network.unit_names(); }
std::vector<std::string> JitKernel::edge_names() const { return compiled_->network.edge_names(); }
// clang-format on

std::vector<std::string> JitKernel::input_names() const {
  return compiled_->network.unit_names(compiled_->network.inputs());
}

std::vector<std::string> JitKernel::output_names() const {
  return compiled_->network.unit_names(compiled_->network.outputs());
}

}  // namespace bmc
