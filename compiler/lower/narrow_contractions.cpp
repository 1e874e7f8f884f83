#include "compiler/lower/narrow_contractions.hpp"

#include <utility>

#include "runtime/support/offsets.hpp"

namespace bmc::lower {
namespace {

using plan::Index;
using plan::Tensor;
using Words = std::vector<std::uint32_t>;

class NarrowLowering {
 public:
  NarrowLowering(const Network& network, const Plan& plan, const StepSlots& slots,
                 PotentialLowering& potentials, Slot& next, ListBuilder& operations)
      : network_(network),
        plan_(plan),
        tree_(plan::contraction_tree(Adjacency(network), plan)),
        slots_(slots),
        potentials_(potentials),
        next_(next),
        operations_(operations),
        places_(tree_.tensors.size()) {}

  void run() {
    for (std::uint32_t tensor = 0; tensor < tree_.tensors.size(); ++tensor) {
      if (!tree_.tensors[tensor].is_factor()) contract(tensor);
    }
    operations_.append(Opcode::Total, {places_.back().first});
  }

 private:
  TensorSlots take(const Tensor& tensor) {
    const auto entries = static_cast<std::uint32_t>(tree_.entries(tensor.indices));
    return {std::exchange(next_, next_ + (2 * entries) + 1), entries};
  }

  // Potentials have their own order. Other tensors have their first index fastest.
  [[nodiscard]] std::uint32_t stride(const Tensor& tensor, Index index) const {
    if (index == kNone) return 0;
    if (tensor.potential != kNone)
      return plan_.potentials[tensor.potential].stride(network_, plan_.steps[index].unit);
    const auto found = std::ranges::find(tensor.indices, index);
    return found == tensor.indices.end()
               ? 0
               : static_cast<std::uint32_t>(tree_.entries({tensor.indices.begin(), found}));
  }

  // Rules out the states that a row's clamp does not allow, in a factor with that index fastest.
  void mask(TensorSlots factor, Index index) {
    const Slot clamp = slots_.clamp(plan_.steps[index].unit);
    const std::uint32_t states = tree_.sizes[index];
    for (std::uint32_t state = 0; clamp != kNone && state < states; ++state)
      operations_.append(Opcode::Exclude,
                         {factor.first + state, factor.entries / states, states, clamp, state});
  }

  TensorSlots make_couplings(const Tensor& factor) {
    const Index step = factor.indices[0];
    const Slot field =
        factor.has_field ? slots_.coupling(step, step) : potentials_.table(kNone, operations_).first;
    const TensorSlots table = take(factor);
    operations_.append({Opcode::TableField, 1}, Words{table.first, field});
    for (std::uint32_t arm = 0; arm + 1 < factor.indices.size(); ++arm)
      operations_.append(Opcode::TableArm,
                         {table.first, arm, slots_.coupling(step, factor.indices[arm + 1])});
    operations_.append(Opcode::Move, {table.first, table.entries});
    if (factor.has_field) mask(table, step);
    return table;
  }

  TensorSlots make_factor(const Tensor& factor) {
    if (factor.holds_couplings()) return make_couplings(factor);
    const TensorSlots table = potentials_.table(factor.potential, operations_);
    if (factor.indices.size() == 1 && tree_.sizes[factor.indices[0]] != 2) mask(table, factor.indices[0]);
    return table;
  }

  [[nodiscard]] Words walk(const Tensor& result, std::span<const std::uint32_t> operands) const {
    Words offsets(operands.size());
    for (const Index index : result.indices) {
      add_slower_index(offsets, operands.size(), tree_.sizes[index],
                       [&](std::size_t which) { return stride(tree_.tensors[operands[which]], index); });
    }
    return offsets;
  }

  void contract(std::uint32_t index) {
    const Tensor& tensor = tree_.tensors[index];
    const auto operands = std::span(tensor.operands).first(tensor.operands[2] == kNone ? 2 : 3);
    Words of_operands;
    std::uint32_t last_uses = 0;
    for (std::uint32_t which = 0; which < operands.size(); ++which) {
      const Tensor& operand = tree_.tensors[operands[which]];
      const TensorSlots place = operand.is_factor() ? make_factor(operand) : places_[operands[which]];
      of_operands.insert(of_operands.end(), {place.first, stride(operand, tensor.summed), place.entries});
      if (!potentials_.has_more_uses(operand.potential)) last_uses |= 1U << which;
    }
    const TensorSlots result = places_[index] = take(tensor);
    Words words{result.first, potentials_.lists.add(walk(tensor, operands)), result.entries,
                tensor.summed == kNone ? 1 : tree_.sizes[tensor.summed], last_uses};
    words.insert(words.end(), of_operands.begin(), of_operands.end());
    operations_.append({Opcode::Contract, static_cast<std::uint8_t>(operands.size())}, words);
  }

  const Network& network_;
  const Plan& plan_;
  plan::ContractionTree tree_;
  const StepSlots& slots_;
  PotentialLowering& potentials_;
  Slot& next_;
  ListBuilder& operations_;
  std::vector<TensorSlots> places_;
};

}  // namespace

void lower_narrow_contractions(const Network& network, const Plan& plan, const StepSlots& slots,
                               PotentialLowering& potentials, Slot& next, ListBuilder& operations) {
  NarrowLowering(network, plan, slots, potentials, next, operations).run();
}

}  // namespace bmc::lower
