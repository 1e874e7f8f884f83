// An engine that is ready at once, for networks that change too often to be worth compiling.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "runtime/solve/engine.hpp"
#include "runtime/solve/reference/lane_passes.hpp"

namespace bmc {

// For a conditional network of 0/1 and categorical units, whose terms join at most two slots. It gives log Z
// with its total, gradient, means and marginals, for valid calls with shared parameters.
class LaneEngine final : public Engine {
 public:
  // `order` has the units that calls may leave free, but for hidden ones that have no terms. The network must
  // outlive the engine.
  LaneEngine(const Network& network, const std::vector<UnitId>& order);

  [[nodiscard]] std::size_t workspace_size() const override;
  [[nodiscard]] double row_cost(Clamping clamping) const override;
  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& call) const override;

  // Takes the rows as slices of one row, so the total and its gradient are of the log of their summed Z.
  void sum_slices(const bmc_call& call) const;

  // The sum of row_cost over all rows so far.
  [[nodiscard]] double work_done() const { return static_cast<double>(work_done_); }

 private:
  class Pass;
  using Missing = std::vector<bool>;  // for each unit

  // It sums out the hidden units and these outputs.
  [[nodiscard]] LaneProgram make_program(const Missing& missing) const;
  [[nodiscard]] std::shared_ptr<const LaneProgram> program_for(const Missing& missing) const;
  [[nodiscard]] std::size_t cost_of(const LaneProgram& program) const;

  const Network& network_;
  std::vector<UnitId> order_;
  Adjacency joins_;
  std::vector<UnitId> first_slot_;
  Network slots_;  // as two-state units
  Adjacency slot_adjacency_;
  std::vector<UnitId> inputs_;
  std::vector<UnitId> outputs_;
  LaneProgram free_;
  LaneProgram clamped_;
  // Whether tables are so large that rows with few missing cells get programs of their own.
  bool plans_for_rows_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<Missing, std::shared_ptr<const LaneProgram>> programs_;
  mutable std::size_t kept_bytes_ = 0;
  mutable std::atomic<std::size_t> work_done_ = 0;
};

}  // namespace bmc
