// An engine that is ready at once, for networks that change too often to be worth compiling.
#pragma once

#include <atomic>

#include "runtime/solve/engine.hpp"
#include "runtime/solve/reference/lane_passes.hpp"

namespace bmc {

// For a conditional network of 0/1 units. It gives log Z with its total, gradient and means, for valid calls
// with shared parameters.
class LaneEngine final : public Engine {
 public:
  // `order` has every unit that is not an input. The network must outlive the engine.
  LaneEngine(const Network& network, const std::vector<UnitId>& order);

  [[nodiscard]] std::size_t workspace_size() const override;
  [[nodiscard]] double row_cost(Clamping clamping) const override;
  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& call) const override;

  // The sum of row_cost over all rows so far.
  [[nodiscard]] double work_done() const { return static_cast<double>(work_done_); }

 private:
  class Pass;

  const Network& network_;
  Adjacency adjacency_;
  std::vector<UnitId> inputs_;
  std::vector<UnitId> outputs_;
  LaneProgram free_;
  LaneProgram clamped_;
  mutable std::atomic<std::size_t> work_done_ = 0;
};

}  // namespace bmc
