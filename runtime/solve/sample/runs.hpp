// Independent runs of population annealing, and what they say together.
#pragma once

#include <functional>
#include <optional>

#include "runtime/solve/sample/consensus.hpp"
#include "runtime/solve/sample/effort.hpp"
#include "runtime/solve/solver.hpp"

namespace bmc::gibbs {

class Population;
class System;

// What one run reports at its final temperature. It may go on sweeping.
using Observe = std::function<std::vector<double>(Population&)>;

class Runs {
 public:
  // Nothing if the runs disagree or find no allowed state, or if a search for modes contradicts them. That
  // search also tries `starts`, which may have NaNs for unknown spins. By default the first attempt takes
  // `first_samples`, or fewer if the system is large.
  static std::optional<Runs> anneal(const System& system, const Effort& effort, Schedule schedule,
                                    const Observe& observe, std::span<const std::vector<float>> starts = {},
                                    std::size_t first_samples = kDefaultSamples);

  // The same, but throws NoAnswer.
  static Runs anneal_or_throw(const System& system, const Effort& effort, Schedule schedule,
                              const Observe& observe, std::size_t first_samples = kDefaultSamples);

  [[nodiscard]] Estimate log_z() const { return consensus_.log_z; }
  [[nodiscard]] std::size_t chains() const { return chains_; }

  // The probability of the modes that were found but left out.
  [[nodiscard]] double doubt() const { return doubt_; }

  // That, and the probability that a state which no chain reached may still have.
  [[nodiscard]] double unseen_chance() const { return doubt_ + (1 / static_cast<double>(chains_)); }

  // See Consensus.
  [[nodiscard]] Estimate average(const std::function<double(const std::vector<double>&)>& of_run) const;

  [[nodiscard]] const std::vector<double>& shares() const { return consensus_.shares; }
  [[nodiscard]] const std::vector<double>& observed(std::size_t run) const { return observed_[run]; }

 private:
  class Attempt;

  std::size_t chains_ = 0;
  Consensus consensus_;
  double doubt_ = 0;
  std::vector<std::vector<double>> observed_;
};

}  // namespace bmc::gibbs
