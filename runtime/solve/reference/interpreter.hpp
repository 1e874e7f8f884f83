// The exact solver for questions about whole states.
#pragma once

#include <memory>

#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

class Interpreter final : public Solver {
 public:
  // The plan clamps the `sliced` units, which are summed over one state at a time. All must outlive this.
  Interpreter(const Network& network, const Plan& plan, std::span<const UnitId> sliced, double memory)
      : network_(network), adjacency_(network), plan_(plan), sliced_(sliced), memory_(memory) {}

  double draw(Clamps clamps, std::size_t count, const Effort& effort, const Consume& consume) const override;
  [[nodiscard]] GroundState least_energy(Clamps clamps, const Effort& effort) const override;
  [[nodiscard]] std::vector<StateWithEnergy> lowest_states(Clamps clamps, std::size_t count,
                                                           const Effort& effort) const override;
  [[nodiscard]] MomentsWithErrors moments(Clamps clamps, const Effort& effort) const override;

  std::function<void(double fraction)> on_progress;
  std::shared_ptr<const SliceSolver> slices = std::make_shared<SliceSolver>();  // for all but lowest_states

 private:
  [[nodiscard]] Query query(Clamps clamps, double temperature, const Job& job) const;

  const Network& network_;
  Adjacency adjacency_;
  const Plan& plan_;
  std::span<const UnitId> sliced_;
  double memory_;
};

}  // namespace bmc
