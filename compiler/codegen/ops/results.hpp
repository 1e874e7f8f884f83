// A block's means, correlations and derivatives, from its slots after the reverse pass.
#pragma once

#include "compiler/codegen/ops/layers.hpp"

namespace bmc::codegen {

// Where the results of all programs lie.
class Results {
 public:
  Results(ir::Builder& builder, const Kernel& kernel);

  [[nodiscard]] Value mean_slot(Value program, Value unit) const;
  // The two factors of a term's moment; those of later terms count on from 2.
  [[nodiscard]] Value moment_slot(Value program, Value term, unsigned factor) const;
  [[nodiscard]] Value has_factors(Value program) const;  // whether any second factor is not 1

  // With a `share`, it adds that much of each moment to what the arrays hold.
  void write_moments(const Slots& slots, const Call& call, const Rows& rows, Value program,
                     const std::vector<LayerData>& layers, std::optional<Value> share) const;

  // Visits the terms of an input, outside the layers, each with the unit that multiplies it.
  void for_input_terms(Value input, const std::function<void(Value term, Value unit)>& visit) const;

 private:
  // Visits each state of a unit, by its place among all states. Returns the unit's mean.
  Value visit_states(Value unit, Value slot, const std::function<Value(Value slot)>& get,
                     const std::function<void(Value state, Value chance)>& visit) const;

  ir::Builder& builder_;
  const Kernel& kernel_;
  std::size_t state_count_;
  std::optional<Value> first_states_;  // for each unit and one more, unless all have two states
  Value mean_slots_;    // for each program and unit, then a unit that is always 1, and one for each input use
  Value moment_slots_;  // two for each program and term
  std::optional<Value> term_edges_;  // unless each edge has the term of its own number
  unsigned programs_with_factors_ = 0;
  Value input_links_;
  Value first_input_links_;
};

// The derivatives of each row's weighted log Z in one program, less those in another unless that is kNone.
class Derivatives {
 public:
  Derivatives(const Results& results, const Slots& slots, Value program, Value subtracted, Value temperature);

  [[nodiscard]] const Slots& slots() const { return slots_; }

  // By the weights of consecutive terms, and by the drives of consecutive units of a layer.
  [[nodiscard]] std::vector<Value> by_terms(Value first, unsigned count) const;
  [[nodiscard]] std::vector<Value> by_drives(const LayerData& layer, Value first, unsigned count) const;

  // Through the terms outside the layers, which `terms` holds.
  [[nodiscard]] Value by_input(const Slots& terms, Value input) const;

 private:
  [[nodiscard]] std::vector<Value> differences(
      Value weight, const std::function<std::vector<Value>(Value program)>& moments) const;

  const Results& results_;
  const Slots& slots_;
  Value program_;
  Value subtracted_;
  Value weight_;  // of each row, over T
};

}  // namespace bmc::codegen
