#include "compiler/lower/narrow_contractions.hpp"

#include <utility>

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

  Words run() && {
    for (std::uint32_t tensor = 0; tensor < tree_.tensors.size(); ++tensor) {
      if (!tree_.tensors[tensor].is_factor()) contract(tensor);
    }
    operations_.append(Opcode::Total, {places_.back().first});
    return std::move(walks_);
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

  TensorSlots make_one() {
    const TensorSlots one = take({});
    operations_.append(Opcode::Start, {one.first, 0, 0, 1});
    return one;
  }

  TensorSlots make_couplings(const Tensor& factor) {
    const Index step = factor.indices[0];
    const Slot field = factor.has_field ? slots_.coupling(step, step) : make_one().first;
    const TensorSlots table = take(factor);
    operations_.append(Opcode::TableField, {table.first, field});
    for (std::uint32_t arm = 0; arm + 1 < factor.indices.size(); ++arm)
      operations_.append(Opcode::TableArm,
                         {table.first, arm, slots_.coupling(step, factor.indices[arm + 1])});
    operations_.append(Opcode::Move, {table.first, table.entries});
    if (factor.has_field) mask(table, step);
    return table;
  }

  TensorSlots make_factor(const Tensor& factor) {
    if (factor.indices.empty()) return make_one();
    if (factor.potential == kNone) return make_couplings(factor);
    const TensorSlots table = potentials_.table(factor.potential, operations_);
    if (factor.indices.size() == 1 && tree_.sizes[factor.indices[0]] != 2) mask(table, factor.indices[0]);
    return table;
  }

  // Most walks recur.
  std::uint32_t walk(const Tensor& result, std::span<const std::uint32_t> operands) {
    Words shape{static_cast<std::uint32_t>(operands.size())};
    for (const Index index : result.indices) {
      shape.push_back(tree_.sizes[index]);
      for (const std::uint32_t operand : operands) shape.push_back(stride(tree_.tensors[operand], index));
    }
    const auto [known, is_new] = known_walks_.try_emplace(shape, walks_.size());
    if (!is_new) return known->second;
    walks_.resize(walks_.size() + operands.size());
    for (std::size_t axis = 1; axis < shape.size(); axis += 1 + operands.size()) {
      const std::size_t before = walks_.size() - known->second;
      for (std::size_t at = 0; at < before * (shape[axis] - 1); ++at)
        walks_.push_back(walks_[known->second + at] + shape[axis + 1 + (at % operands.size())]);
    }
    return known->second;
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
      if (operand.potential == kNone || !potentials_.has_more_uses(operand.potential))
        last_uses |= 1U << which;
    }
    const TensorSlots result = places_[index] = take(tensor);
    Words words{result.first, result.entries, walk(tensor, operands),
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
  std::map<Words, std::uint32_t> known_walks_;
  Words walks_;
};

}  // namespace

Words lower_narrow_contractions(const Network& network, const Plan& plan, const StepSlots& slots,
                                PotentialLowering& potentials, Slot& next, ListBuilder& operations) {
  return NarrowLowering(network, plan, slots, potentials, next, operations).run();
}

}  // namespace bmc::lower
