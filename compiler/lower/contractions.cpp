#include "compiler/lower/contractions.hpp"

#include <bit>
#include <cmath>

#include "compiler/plan/arena.hpp"
#include "runtime/support/offsets.hpp"

namespace bmc::lower {
namespace {

using plan::Index;
using plan::Strides;
using Words = std::vector<std::uint32_t>;

constexpr double kLongestFastWalk = 32;  // unless the slow one would be longer

class ContractionLowering {
 public:
  ContractionLowering(const plan::WideTables& tables, const StepSlots& slots)
      : tables_(tables), fusion_(tables.fusion), tree_(fusion_.tree), slots_(slots) {
    program_.remade_at.resize(tree_.tensors.size(), kNone);
  }

  ContractionProgram run() && {
    const plan::Schedule& schedule = tables_.schedule;
    for (const plan::PassAction& action : schedule.total) program_.total.push_back(add_action(action));
    program_.tasks = 0;
    for (const plan::PassAction& action : schedule.there_and_back)
      program_.there_and_back.push_back(add_action(action));
    program_.tasks *= static_cast<double>(tables_.slices());
    return std::move(program_);
  }

 private:
  template <typename Record>
  std::uint32_t add(const Record& record) {
    const auto words = std::bit_cast<std::array<std::uint32_t, sizeof(Record) / 4>>(record);
    program_.words.insert(program_.words.end(), words.begin(), words.end());
    return program_.words.size() - words.size();
  }

  // Most walks recur.
  std::uint32_t add_once(const Words& words) {
    const auto [known, is_new] = places_.try_emplace(words, program_.words.size());
    if (is_new) program_.words.insert(program_.words.end(), words.begin(), words.end());
    return known->second;
  }

  [[nodiscard]] Words offsets(std::span<const Index> indices, std::span<const Strides> tensors) const {
    Words all(tensors.size());
    for (const Index index : indices)
      add_slower_index(all, tensors.size(), tree_.sizes[index],
                       [&](std::size_t tensor) { return tensors[tensor][index]; });
    return all;
  }

  // The fast part takes no more than the first `most_fast` indices.
  std::uint32_t add_walk(std::span<const Index> indices, const std::vector<Strides>& tensors,
                         std::size_t most_fast) {
    const double longest = std::max(kLongestFastWalk, std::sqrt(tree_.entries(indices)));
    std::size_t fast = most_fast;
    while (fast > 1 && tree_.entries(indices.first(fast)) > longest) --fast;
    Words words;
    for (const auto part : {indices.subspan(fast), indices.first(fast)})
      words.push_back(static_cast<std::uint32_t>(tree_.entries(part)));
    for (const auto part : {indices.subspan(fast), indices.first(fast)})
      std::ranges::copy(offsets(part, tensors), std::back_inserter(words));
    return add_once(words);
  }

  // Over a tensor's part of a tile, beside one other.
  std::uint32_t add_walk(const plan::Pass& pass, std::uint32_t tensor, const Strides& other) {
    const std::vector<Index> inner = fusion_.inner(pass, tensor);
    return add_walk(inner, {fusion_.in_tile(pass, tensor), other}, inner.size());
  }

  // For a Gather or a Scatter.
  InstructionWords moving(Instruction kind, const plan::Pass& pass, std::uint32_t input,
                          std::uint32_t place) {
    const Strides stored = fusion_.stored(pass.inputs[input]);
    Words lanes = offsets(pass.lanes, {&stored, 1});
    lanes.resize(plan::kLineLanes);  // spare lanes repeat the first, with probability 0
    LaneOrder order = std::ranges::max(lanes) == 0 ? LaneOrder::Equal : LaneOrder::Consecutive;
    for (std::uint32_t lane = 0; lane < lanes.size() && order == LaneOrder::Consecutive; ++lane) {
      if (lanes[lane] != lane) order = LaneOrder::Listed;
    }
    return {.kind = static_cast<std::uint32_t>(kind),
            .result = place,
            .walk = add_walk(pass, pass.inputs[input], stored),
            .a = input,
            .lane_order = static_cast<std::uint32_t>(order),
            .lanes = add_once(lanes)};
  }

  // For a Contract or a ContractBack. `places` is by operand.
  InstructionWords contracting(Instruction kind, const plan::Pass& pass, std::uint32_t member,
                               std::uint32_t result, const std::array<std::uint32_t, 3>& places) {
    const plan::Tensor& tensor = tree_.tensors[member];
    std::vector<Strides> strides{fusion_.in_tile(pass, member)};
    for (const std::uint32_t operand : tensor.operands)
      strides.push_back(operand == kNone ? Strides{} : fusion_.in_tile(pass, operand));
    std::vector<Index> inner = fusion_.inner(pass, member);
    // A Contract holds B in registers through the fast walk.
    const auto slow = std::ranges::stable_partition(
        inner, [&](Index index) { return kind != Instruction::Contract || strides[2][index] == 0; });
    InstructionWords words{static_cast<std::uint32_t>(kind),
                           result,
                           add_walk(inner, strides, inner.size() - slow.size()),
                           places[0],
                           places[1],
                           places[2]};
    if (tensor.summed == kNone) return words;
    words.terms = tree_.sizes[tensor.summed];
    words.a_stride = strides[1][tensor.summed];
    words.b_stride = strides[2][tensor.summed];
    words.c_stride = strides[3][tensor.summed];
    words.clamp = slots_.clamp(tables_.slicing.plan.steps[tensor.summed].unit);
    return words;
  }

  // A pass's instructions in the making, with its scratch space.
  struct Code {
    plan::Arena scratch;
    std::map<std::uint32_t, plan::Arena::Place> values;  // by tensor
    std::map<std::uint32_t, plan::Arena::Place> probabilities;
    std::vector<InstructionWords> instructions;

    static std::uint32_t at(const std::map<std::uint32_t, plan::Arena::Place>& places, std::uint32_t tensor) {
      const auto found = places.find(tensor);
      return found == places.end() || !found->second ? kNone : *found->second;
    }
    [[nodiscard]] std::array<std::uint32_t, 3> values_at(const std::array<std::uint32_t, 3>& tensors) const {
      return {at(values, tensors[0]), at(values, tensors[1]), at(values, tensors[2])};
    }
  };

  // The odd line keeps equal offsets of two tensors out of one set of the cache.
  plan::Arena::Place take(Code& code, const plan::Pass& pass, std::uint32_t tensor) const {
    return code.scratch.take(fusion_.in_tile(pass, tensor).lines + 1);
  }

  static std::uint32_t input_number(const plan::Pass& pass, std::uint32_t tensor) {
    const auto found = std::ranges::find(pass.inputs, tensor);
    return found == pass.inputs.end() ? kNone : found - pass.inputs.begin();
  }

  // On the way back it makes only the values that are needed, and keeps them all.
  void make_values(Code& code, const plan::Pass& pass, bool back) {
    for (const std::uint32_t member : pass.members) {
      const auto& operands = tree_.tensors[member].operands;
      for (const std::uint32_t operand : operands) {
        const std::uint32_t input = input_number(pass, operand);
        if (input == kNone || (back && !fusion_.needed_back[operand])) continue;
        code.values[operand] = take(code, pass, operand);
        code.instructions.push_back(moving(Instruction::Gather, pass, input, *code.values[operand]));
      }
      if (back && (member == pass.result() || !fusion_.needed_back[member])) continue;
      if (member != pass.result()) {
        const bool overwrites_c =
            !back && operands[2] != kNone && fusion_.inner(pass, operands[2]) == fusion_.inner(pass, member);
        code.values[member] = overwrites_c ? code.values[operands[2]] : take(code, pass, member);
      }
      code.instructions.push_back(contracting(Instruction::Contract, pass, member,
                                              Code::at(code.values, member), code.values_at(operands)));
      for (const std::uint32_t operand : operands) code.values.erase(back ? kNone : operand);
    }
    for (const auto& [tensor, place] : code.values) {
      if (back) program_.remade_at[tensor] = *place;
    }
  }

  // Gives the operands of a member their probabilities.
  void pass_back(Code& code, const plan::Pass& pass, std::uint32_t member) {
    const plan::Tensor& tensor = tree_.tensors[member];
    const plan::Arena::Place own = code.probabilities[member];
    const std::uint32_t given = Code::at(code.probabilities, member);
    code.probabilities.erase(member);
    for (std::size_t which = 0; which < tensor.operands.size() && tensor.operands.at(which) != kNone;
         ++which) {
      const std::uint32_t operand = tensor.operands.at(which);
      const bool is_plain_factor = which >= tensor.summed_operands();
      if (is_plain_factor && fusion_.inner(pass, operand) == fusion_.inner(pass, member)) {
        code.probabilities[operand] = own;
        continue;
      }
      const std::uint32_t place = *(code.probabilities[operand] = take(code, pass, operand));
      const Strides strides = fusion_.in_tile(pass, operand);
      code.instructions.push_back({.kind = static_cast<std::uint32_t>(Instruction::Clear),
                                   .result = place,
                                   .terms = static_cast<std::uint32_t>(strides.lines)});
      if (!is_plain_factor) continue;
      code.instructions.push_back({.kind = static_cast<std::uint32_t>(Instruction::Spread),
                                   .result = given,
                                   .walk = add_walk(pass, member, strides),
                                   .back_a = place});
    }
    if (tensor.summed != kNone) {
      InstructionWords& words = code.instructions.emplace_back(
          contracting(Instruction::ContractBack, pass, member, given, code.values_at(tensor.operands)));
      words.back_a = Code::at(code.probabilities, tensor.operands[0]);
      words.back_b = Code::at(code.probabilities, tensor.operands[1]);
      words.back_c = Code::at(code.probabilities, tensor.operands[2]);
    }
    for (const std::uint32_t operand : tensor.operands) {
      const std::uint32_t input = input_number(pass, operand);
      if (input == kNone) continue;
      code.instructions.push_back(
          moving(Instruction::Scatter, pass, input, Code::at(code.probabilities, operand)));
      code.probabilities.erase(operand);
    }
  }

  // Where they start and end.
  std::array<std::uint32_t, 2> instructions_for(const plan::PassAction& action) {
    auto& known = instructions_[{action.pass, action.back}];
    if (known[1] != 0) return known;
    const plan::Pass& pass = fusion_.passes[action.pass];
    Code code;
    make_values(code, pass, action.back);
    for (auto member = pass.members.rbegin();
         action.back && action.result != kNone && member != pass.members.rend(); ++member)
      pass_back(code, pass, *member);
    if (code.scratch.peak() > tables_.schedule.tasks[action.pass].scratch_lines)
      throw std::logic_error("a pass has outgrown its scratch space");
    known[0] = program_.words.size();
    for (const InstructionWords& instruction : code.instructions) add(instruction);
    known[1] = program_.words.size();
    return known;
  }

  std::uint32_t add_factor(const plan::Tensor& factor) {
    const Index step = factor.indices[0];
    Words words{static_cast<std::uint32_t>(factor.indices.size() - 1),
                factor.has_field ? slots_.coupling(step, step) : kNone};
    for (std::size_t arm = factor.indices.size(); --arm > 0;)
      words.push_back(slots_.coupling(step, factor.indices[arm]));
    return add_once(words);
  }

  std::uint32_t add_potential(std::uint32_t tensor) {
    const auto found = slots_.potentials.find(tensor);
    if (found == slots_.potentials.end()) return kNone;
    const auto& [first, entries] = found->second;
    return add_once({static_cast<std::uint32_t>(entries.size()), first, add_once(entries)});
  }

  InputWords input_words(const plan::PassAction& action, std::size_t input) {
    const plan::Pass& pass = fusion_.passes[action.pass];
    const plan::Tasks& tasks = tables_.schedule.tasks[action.pass];
    const plan::Tensor& tensor = tree_.tensors[pass.inputs[input]];
    const Strides stored = fusion_.stored(pass.inputs[input]);
    const std::uint64_t fetched = fusion_.in_tile(pass, pass.inputs[input]).lines *
                                  static_cast<std::uint64_t>(tree_.entries(pass.outer));
    const bool is_dense =
        tree_.entries(tensor.indices) == static_cast<double>(stored.lines * plan::kLineLanes);
    return {action.inputs[input].values,
            action.inputs[input].probabilities,
            static_cast<std::uint32_t>(stored.lines),
            tasks.copied[input] ? tasks.count : 1,
            is_dense && fetched == stored.lines ? 1U : 0U,
            add_walk(pass.outer, {stored}, pass.outer.size()),
            tensor.holds_couplings() ? add_factor(tensor) : kNone,
            add_potential(pass.inputs[input])};
  }

  std::uint32_t add_action(const plan::PassAction& action) {
    const plan::Pass& pass = fusion_.passes[action.pass];
    const plan::Tasks& tasks = tables_.schedule.tasks[action.pass];
    const auto [first, end] = instructions_for(action);
    std::vector<InputWords> inputs;
    for (std::size_t input = 0; input < pass.inputs.size(); ++input)
      inputs.push_back(input_words(action, input));
    const std::uint32_t start = add(
        ActionWords{.back = action.back ? 1U : 0U,
                    .result = action.result,
                    .result_lines = static_cast<std::uint32_t>(fusion_.in_tile(pass, pass.result()).lines),
                    .is_last = &pass == &fusion_.passes.back() ? 1U : 0U,
                    .tasks = tasks.count,
                    .tiles_in_task = static_cast<std::uint32_t>(tree_.entries(pass.outer) / tasks.count),
                    .scratch_lines = tasks.scratch_lines,
                    .first_instruction = first,
                    .instructions_end = end,
                    .inputs = static_cast<std::uint32_t>(inputs.size())});
    for (const InputWords& input : inputs) add(input);
    program_.tasks += tasks.count > 1 ? tasks.count : 0;
    return start;
  }

  const plan::WideTables& tables_;
  const plan::Fusion& fusion_;
  const plan::ContractionTree& tree_;
  const StepSlots& slots_;
  std::map<Words, std::uint32_t> places_;
  std::map<std::pair<std::uint32_t, bool>, std::array<std::uint32_t, 2>>
      instructions_;  // by pass and direction
  ContractionProgram program_;
};

}  // namespace

ContractionProgram lower_contractions(const plan::WideTables& tables, const StepSlots& slots) {
  return ContractionLowering(tables, slots).run();
}

}  // namespace bmc::lower
