// Decides which solver takes each phase of a job. Nothing that follows plans again.
#pragma once

#include <array>
#include <memory>

#include "compiler/plan/phases.hpp"
#include "compiler/plan/workload.hpp"
#include "runtime/solve/pruning.hpp"

namespace bmc::plan {

// A search for a ground state that keeps only part of each table.
struct Sweep {
  Plan plan;
  double seconds = 0;       // a rough guess, since the weights decide
  double most_seconds = 0;  // after which it gives up
};

struct Strategy {
  Workload workload;
  PlanOptions planning;

  // If set, the plans are for its network, which lacks some edges of weight 0.
  std::shared_ptr<const Pruning> pruning;

  std::vector<Phase> phases;             // those that are not exact are sampled, for their `reason`
  bool needs_any_clamps = false;         // for missing outputs, or for means that the phases do not give
  std::optional<FittedPlan> any_clamps;  // in which each row clamps its own choice of units

  // For states and moments the first phase has one of these: the second if it is large enough to compile.
  std::optional<Slicing> interpreted;
  std::shared_ptr<const WideTables> contracted;
  // Where those are slow or do not fit, a ground state is first sought by this.
  std::optional<Sweep> sweep;

  double seconds = 0;  // expected of the whole job, on one core

  [[nodiscard]] const Network& planned(const Network& whole) const {
    return pruning ? pruning->network : whole;
  }
  void planned(Network&&) const = delete;
  [[nodiscard]] EngineKind engine() const;
  [[nodiscard]] bool exact() const { return engine() != EngineKind::Gibbs; }
  [[nodiscard]] std::array<bool, 4> planar_phases() const;  // by Clamping
};

// A pure function of its arguments. Throws InputError if decimation was asked for and the network is not
// decimatable, and NoAnswer if the network alone passes the budget.
Strategy choose_strategy(const Network& network, const Workload& workload, const Budget& budget);

// Its first step: a plan for every phase that fits, whatever time it takes.
Strategy plan_exactly(const Network& network, const Workload& workload = kAnyCall, PlanOptions planning = {},
                      const Shortcut& shortcut = {});

// Why the budget does not allow the strategy, if it does not.
std::optional<std::string> objection_to(const Network& network, const Strategy& strategy,
                                        const Budget& budget);

}  // namespace bmc::plan
