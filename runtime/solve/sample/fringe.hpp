// Splits the free units into a fringe that is decimated exactly and a core that is sampled.
#pragma once

#include <array>
#include <span>

#include "runtime/model/network.hpp"
#include "runtime/solve/sample/reduction.hpp"
#include "runtime/solve/sample/spin_system.hpp"

namespace bmc::gibbs {

// The part that depends only on which units are clamped. Everything is in +-1 coding. A coupling is a unit's
// field, or after those a bond between two free units.
struct Fringe {
  // `clamps` has a value for each unit, NaN where it is free. Without `decimate`, all free units are core.
  Fringe(const Network& network, std::span<const double> clamps, bool decimate);

  // One use of the decimation rule. Arm 0 goes to the bias, or in a network with no field to a neighbour that
  // stands in for it.
  struct Step {
    UnitId unit;
    std::uint32_t width;                   // the arms after that one
    std::array<UnitId, 3> neighbours;      // kNone for the bias
    std::array<std::uint32_t, 3> arms;     // the couplings to them
    std::array<std::uint32_t, 3> between;  // the couplings of the pairs 01, 02 and 12
  };

  [[nodiscard]] bool fits(std::span<const double> clamps) const;

  std::vector<bool> is_free;
  bool symmetric = false;                       // no free unit has a field, so all their means are 0
  std::vector<std::uint32_t> coupling_of_edge;  // kNone unless both ends are free
  std::size_t coupling_count = 0;
  std::vector<Step> steps;
  std::vector<UnitId> core;
  std::vector<Bond> core_bonds;  // between positions in `core`
  std::vector<std::uint32_t> core_couplings;
};

// One row's numbers on a fringe.
class SpinReduction final : public Reduction {
 public:
  SpinReduction(const Network& network, const Fringe& fringe, std::span<const double> clamps,
                const double* params, double temperature);

  [[nodiscard]] const System& core() const override { return core_; }
  [[nodiscard]] std::span<const double> known() const override { return clamps_; }
  [[nodiscard]] bool is_symmetric() const override { return fringe_.symmetric; }
  [[nodiscard]] std::vector<double> recover(std::span<const double> core_moments) const override;
  // Draws the fringe exactly.
  [[nodiscard]] std::vector<double> complete(const IsOn& is_on, RandomStream& random) const override;
  [[nodiscard]] Means spins_of(std::span<const double> values) const override;
  void list_changes(std::span<const double> state, std::vector<Change>& changes) const override;

 private:
  SpinSystem decimate(const double* params, double temperature);

  const Network& network_;
  const Fringe& fringe_;
  std::span<const double> clamps_;
  const double* params_;
  double temperature_;
  std::vector<std::array<double, 4>> tape_;  // P(off), by the states of arms 1 and 2, with arm 0 on
  SpinSystem core_;
};

}  // namespace bmc::gibbs
