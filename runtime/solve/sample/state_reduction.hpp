// One row of a general network. States that the clamps plainly rule out are dropped, and the rest is sampled.
#pragma once

#include "runtime/solve/sample/reduction.hpp"
#include "runtime/solve/sample/state_system.hpp"

namespace bmc::gibbs {

class StateReduction final : public Reduction {
 public:
  StateReduction(const Network& network, std::span<const double> clamps, const double* params,
                 double temperature);

  [[nodiscard]] const StateSystem& core() const override { return core_; }
  [[nodiscard]] std::span<const double> known() const override { return known_; }
  [[nodiscard]] std::vector<double> recover(std::span<const double> core_moments) const override;
  [[nodiscard]] std::vector<double> complete(const IsOn& is_on, RandomStream& random) const override;
  [[nodiscard]] Means spins_of(std::span<const double> values) const override;
  void list_changes(std::span<const double> state, std::vector<Change>& changes) const override;

 private:
  struct Spin {
    UnitId unit;
    double value;
  };
  // A product under the clamps.
  struct Rest {
    double factor;  // from its known literals
    bool can_hold;  // false if it is 0 whatever the values of the inputs' bare literals
    std::vector<std::uint32_t> plain;
    std::vector<std::uint32_t> signs;
  };
  // A mean, as `constant + slope * ` one of the core's moments.
  struct Source {
    double constant;
    double slope = 0;
    std::size_t moment = 0;
  };

  StateSystem::Parts describe_core(const double* params);
  void reduce(std::span<const Literal> product, Rest& rest) const;
  Source add_term(const Rest& rest, double weight, StateSystem::Parts& parts);

  const Network& network_;
  double temperature_;
  std::vector<std::size_t> starts_;  // of each unit's states
  std::vector<double> known_;
  std::vector<std::uint32_t> spin_of_;  // each state; kNone if it is known or ruled out
  std::vector<Spin> spins_;
  std::vector<Source> sources_;  // for each edge and then each term
  StateSystem core_;
};

}  // namespace bmc::gibbs
