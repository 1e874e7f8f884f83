#include "compiler/codegen/ops/kernel_data.hpp"

#include <algorithm>

namespace bmc::codegen {

using lower::kOneSlot;

KernelData::KernelData(ir::Builder& builder, const Kernel& kernel)
    : step_tables(builder, kernel),
      parameters(builder, kernel.terms),
      results(builder, kernel),
      wide(builder, kernel) {
  const Network& network = kernel.network;
  for (const lower::InputLayer& layer : kernel.terms.layers) layers.emplace_back(builder, network, layer);
  std::vector<std::uint32_t> entries;
  for (const UnitId unit : network.is_ising() ? kernel.inputs : network.visible_units())
    entries.push_back(network.state_counts[unit]);
  state_counts = builder.data("state_counts", entries);
  if (kernel.terms.inputs_only_drive || !network.terms.empty() || !network.has(Role::RealInput)) return;

  const auto factor = [&](UnitId unit) {
    return network.roles[unit] == Role::RealInput ? kernel.terms.visible_slot[unit] : kOneSlot;
  };
  entries.clear();
  for (const std::uint32_t edge : kernel.terms.edges)
    entries.insert(entries.end(), {factor(network.edges[edge].a), factor(network.edges[edge].b)});
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (kernel.terms.bias_of[unit] != kNone) entries.insert(entries.end(), {factor(unit), kOneSlot});
  }
  term_factors = builder.data("terms.factors", entries);
}

Value choose_program(const Kernel& kernel, const Call& call, Value some_missing) {
  const auto program = [&](Clamping clamping) {
    const std::uint32_t own =
        kernel.program_for(kernel.program_for(clamping) != kNone ? clamping : Clamping::Any);
    const bool lacks_means = own != kNone && !kernel.programs[own].has_all_means;
    return select(call.wants_means(),
                  some_missing.builder().integer(lacks_means ? kernel.program_for(Clamping::Any) : own), own);
  };
  const Value inputs_free = call.lacks(&bmc_call::inputs) & !kernel.inputs.empty();
  const Value outputs_given = call.has(&bmc_call::outputs) & (kernel.output_count > 0);
  return select(outputs_given,
                select(inputs_free | some_missing, program(Clamping::Any), program(Clamping::Visible)),
                select(inputs_free, program(Clamping::Nothing), program(Clamping::Inputs)));
}

Value is_wide(const Kernel& kernel, Value program) {
  Value wide = program.builder().constant(ir::kBool, 0);
  for (std::size_t index = 0; index < kernel.programs.size(); ++index) {
    if (kernel.programs[index].wide) wide = wide | (program == index);
  }
  return wide;
}

}  // namespace bmc::codegen
