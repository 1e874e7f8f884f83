// Whether the planar solver can take a phase, and whether it should.
#pragma once

#include "compiler/plan/phases.hpp"
#include "compiler/plan/workload.hpp"

namespace bmc::plan {

// A weight that the file leaves to training is only a start, even though it is 0.
inline bool is_given_as_zero(const Network& network, const Weight& weight) {
  return weight.value(network.values.data()) == 0 &&
         (weight.fixed() || network.parameters[weight.parameter].given);
}

class PlanarOption {
 public:
  PlanarOption(const Network& network, const Workload& workload, const Budget& budget)
      : network_(network), workload_(workload), budget_(budget) {}

  // Gives the phase a layout if it has one, or under EngineChoice::Planar a reason. A Shortcut.
  bool offer(Phase& phase);

  // For one row of a phase that has a layout.
  [[nodiscard]] double seconds(const Phase& phase) const;

  // Whether tables should have the phase, if they take so long for each of so many rows.
  [[nodiscard]] bool yields_to_tables(const Phase& phase, double row_seconds, double rows) const;

  // Whether the phase has a layout, but tables might do better once the edges of weight 0 are left out.
  [[nodiscard]] bool has_rival_without_zeros(const Phase& phase) const;

 private:
  [[nodiscard]] std::string find_layout(Phase& phase) const;

  const Network& network_;
  const Workload& workload_;
  const Budget& budget_;
  bool has_seen_first_ = false;
};

}  // namespace bmc::plan
