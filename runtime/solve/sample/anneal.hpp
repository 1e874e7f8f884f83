// The anneal of one system, or of one independent part: its schedule, and the check of its modes.
#pragma once

#include <cmath>
#include <optional>

#include "runtime/solve/sample/modes.hpp"
#include "runtime/solve/sample/runs.hpp"

namespace bmc::gibbs {

inline constexpr double kSpread = 0.3;  // of the log weights in one step

class Anneal {
 public:
  // Makes a pilot run, unless the effort is a single quick run, which is its own pilot.
  Anneal(const System& system, std::span<const Means> starts, const Effort& effort, Schedule schedule);

  // The record, which is for `revise`, starts with the plain anneal's own log Z. Threads may run at once,
  // but a quick run can be taken only once.
  [[nodiscard]] Population run(std::uint64_t seed, std::vector<double>& record);

  // Whether the runs' records changed the plan, so that they must be made again.
  bool revise(std::span<const std::vector<double>> records, double tolerance);

  // Whether the pilot found no allowed state, so that nothing could check the runs.
  [[nodiscard]] bool is_lost() const { return is_lost_; }
  [[nodiscard]] double doubt() const { return modes_ ? modes_->doubt() : 0; }
  [[nodiscard]] double bound() const { return modes_ ? modes_->bound() : -HUGE_VAL; }  // on log Z, from below
  [[nodiscard]] bool is_thorough() const { return !modes_ || modes_->is_thorough(); }

 private:
  const System& system_;
  Moves moves_;
  bool mixes_;
  Job job_;
  std::size_t chains_;  // in one run
  std::size_t sweeps_;  // in one step
  std::vector<double> betas_;
  std::optional<Population> quick_run_;
  std::optional<Modes> modes_;
  bool is_lost_ = false;
};

std::size_t chains_in_run(const Effort& effort);

// Of independent chains for `draw`, on one rank.
inline std::size_t words_at_once(std::size_t spins) {
  return std::clamp<std::size_t>((1U << 22U) / (spins + 1), 1, 256);
}

inline std::size_t pilot_chains(bool mixes) {
  return kChainsInWord * (mixes ? 2 : 8);
}

// The paper's anneal has only sweeps. So has a quick run, which is too short to repay the preparing of moves.
inline bool has_moves(const Effort& effort, Schedule schedule) {
  return schedule == Schedule::Adaptive && effort.runs != 1;
}

}  // namespace bmc::gibbs
