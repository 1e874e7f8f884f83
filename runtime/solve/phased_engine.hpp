// The C ABI over one solver for each phase: validates a call, picks its phase, and forms the loss.
#pragma once

#include <array>
#include <cmath>
#include <memory>

#include "runtime/solve/solver.hpp"

namespace bmc {

class PhasedEngine final : public Engine {
 public:
  // `general` takes the phases that have no solver of their own, and the calls that one declines.
  PhasedEngine(const Network& network, std::shared_ptr<const Solver> general);

  // `phases` is indexed by Clamping.
  void assign(std::array<bool, 4> phases, const std::shared_ptr<const Solver>& solver, double row_cost = 1);

  [[nodiscard]] std::size_t workspace_size() const override { return workspace_size_; }
  [[nodiscard]] bool is_exact(Clamping clamping) const override { return solver_of(clamping).is_exact(); }
  [[nodiscard]] double row_cost(Clamping clamping) const override {
    return is_exact(clamping) ? row_costs_.at(static_cast<std::size_t>(clamping)) : HUGE_VAL;
  }
  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& given) const override {
    return try_within(job, quantity, given, {});
  }

 private:
  [[nodiscard]] const Solver& solver_of(Clamping clamping) const {
    return *solvers_.at(static_cast<std::size_t>(clamping));
  }
  [[nodiscard]] int try_within(const Job& within, Quantity quantity, const bmc_call& given,
                               const Examples& examples) const override;
  [[nodiscard]] int check(Quantity quantity, const bmc_call& call) const;
  [[nodiscard]] Clamping clamping_of(const bmc_call& call) const;
  [[nodiscard]] int log_z(const bmc_call& call, const Job& within, const Examples& examples = {}) const;
  [[nodiscard]] int loss(bmc_call call, const Job& within) const;

  const Network& network_;
  std::shared_ptr<const Solver> general_;
  std::array<std::shared_ptr<const Solver>, 4> solvers_;
  std::array<double, 4> row_costs_{1, 1, 1, 1};
  std::size_t workspace_size_;
  std::vector<UnitId> inputs_;
  std::vector<UnitId> outputs_;
};

}  // namespace bmc
