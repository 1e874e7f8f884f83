// A network under one set of clamps. Planning for those very clamps can make it exact where it is too wide
// without them.
#pragma once

#include <span>

#include "compiler/query/kept.hpp"

namespace bmc {

// `clamps` has a value for each unit, NaN where it is free. The clamped units become the only inputs.
Network conditioned_on(const Network& network, std::span<const double> clamps);

// Options for a conditioned copy. If they ask for decimation, it is the original that must allow it.
EngineOptions after_conditioning(const Network& original, EngineOptions options);

struct LeastEnergy {
  GroundState found;
  double energy = 0;
  std::string_view why_not_counted;     // empty if the ground states are counted
  std::vector<StateWithEnergy> lowest;  // ascending; the first is the state found
};

inline plan::Workload::Asks asks_for(std::size_t best) {
  return best > 0 ? plan::Workload::Asks::InterpretedStates : plan::Workload::Asks::GroundState;
}

// The questions about whole states.
// The clamps given to each may differ from the constructor's in value, but not in which are free.
class StateQueries {
 public:
  // `rows` is how often it will be asked. With Asks::GroundState it can only give `least_energy`.
  StateQueries(const Network& network, std::span<const double> clamps, const EngineOptions& options,
               plan::Workload::Asks asks = plan::Workload::Asks::States, double rows = 1);

  [[nodiscard]] EngineKind engine() const { return prepared_->strategy.engine(); }
  [[nodiscard]] bool exact() const { return prepared_->strategy.exact(); }

  // Unless the draws are exact, a note tells their effective sample size.
  void sample(std::span<const double> clamps, std::size_t count, const Solver::Consume& consume) const;
  // Also lists the `best` lowest states, which needs an exact solver, and queries made with `asks_for(best)`.
  [[nodiscard]] LeastEnergy least_energy(std::span<const double> clamps, std::size_t best = 0) const;
  [[nodiscard]] MomentsWithErrors moments(std::span<const double> clamps) const;

 private:
  void require_range(std::span<const double> clamps, double temperature) const;
  void require_ranking(std::span<const double> clamps, std::size_t best) const;
  [[nodiscard]] GroundState ground_state(std::span<const double> clamps) const;

  Network network_;
  EngineOptions options_;
  std::shared_ptr<const Prepared> prepared_;
  std::unique_ptr<Solver> solver_;
};

}  // namespace bmc
