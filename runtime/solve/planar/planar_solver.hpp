// The exact solver for two-state units whose graph, with the bias as one more unit, lies in a plane or a
// torus.
#pragma once

#include "runtime/solve/solver.hpp"

namespace bmc::planar {

struct Layout;

class PlanarSolver final : public Solver {
 public:
  // A row that the layout does not suit, or any if it is null, gets its own. The network must outlive this.
  PlanarSolver(const Network& network, std::shared_ptr<const Layout> layout, double memory)
      : network_(network), layout_(std::move(layout)), memory_(memory) {}

  [[nodiscard]] int log_z(const bmc_call& call, const Job& job, const Examples& examples) const override;
  // The variance of the magnetization is NaN.
  [[nodiscard]] MomentsWithErrors moments(Clamps clamps, const Effort& effort) const override;
  double draw(Clamps clamps, std::size_t count, const Effort& effort, const Consume& consume) const override;
  // Not on a torus.
  [[nodiscard]] GroundState least_energy(Clamps clamps, const Effort& effort) const override;

 private:
  const Network& network_;
  std::shared_ptr<const Layout> layout_;
  double memory_;
};

}  // namespace bmc::planar
