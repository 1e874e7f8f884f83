#include "compiler/codegen/compile.hpp"

#include <algorithm>

#include "compiler/codegen/abi/entry_points.hpp"
#include "compiler/codegen/abi/header.hpp"
#include "compiler/codegen/abi/metadata.hpp"
#include "compiler/codegen/link/jit.hpp"
#include "runtime/solve/slices.hpp"

namespace bmc::codegen {
namespace {

class JitEngine final : public Engine {
 public:
  explicit JitEngine(const Kernel& kernel)
      : object_(compile(kernel, Output::Object)),
        log_z_(object_.function<EntryPoint>(kernel.prefix() + "_log_z")),
        loss_(object_.function<EntryPoint>(kernel.prefix() + "_loss")),
        workspace_size_(kernel.workspace_size()),
        network_(kernel.network),
        shares_slices_(kernel.shares_slices()),
        has_all_means_(kernel.programs[0].has_all_means),
        inputs_are_first_(kernel.program_for(Clamping::Inputs) == 0) {
    std::ranges::transform(kernel.program_indices, costs_.begin(), [&](std::uint32_t index) {
      return index == kNone ? 1 : kernel.programs[index].work;
    });
  }

  [[nodiscard]] double row_cost(Clamping clamping) const override {
    return costs_.at(static_cast<std::size_t>(clamping));
  }

  [[nodiscard]] std::size_t workspace_size() const override { return workspace_size_; }

  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& call) const override {
    const bool in_first_program = call.outputs == nullptr && (call.inputs == nullptr || inputs_are_first_) &&
                                  ((call.means == nullptr && call.marginals == nullptr) || has_all_means_);
    if (shares_slices_ && in_first_program) return join_slices(*job.ranks, network_, log_z_, call);
    return (quantity == Quantity::LogZ ? log_z_ : loss_)(&call);
  }

 private:
  using EntryPoint = int(const bmc_call*);

  LoadedObject object_;
  EntryPoint* log_z_;
  EntryPoint* loss_;
  std::size_t workspace_size_;
  const Network& network_;
  bool shares_slices_;
  bool has_all_means_;
  bool inputs_are_first_;
  std::array<double, 4> costs_{};
};

}  // namespace

std::string compile(const Kernel& kernel, Output output) {
  ir::Builder builder;
  define_entry_points(builder, kernel);
  if (kernel.options.library) {
    define_metadata(builder, kernel.network, kernel.workspace_size());
    builder.alias_exports(link_suffix(kernel));
  }
  return translate(builder, output);
}

KernelOptions jit_options() {
  return {.variants = {host_variants().back()}, .library = false};
}

std::unique_ptr<Engine> jit_compile(const Kernel& kernel) {
  return std::make_unique<JitEngine>(kernel);
}

}  // namespace bmc::codegen
