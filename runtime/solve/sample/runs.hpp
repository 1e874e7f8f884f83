// Independent runs of population annealing, and what they say together.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "runtime/solve/sample/population.hpp"
#include "runtime/solve/solver.hpp"
#include "runtime/support/estimate.hpp"

namespace bmc::gibbs {

enum class Schedule : std::uint8_t {
  Adaptive,  // as many steps as the network needs
  Paper,     // Rüger, Weinberger and Wittchen's 22 geometric steps from 10 T to T
};

inline constexpr std::size_t kDefaultSamples = 16384;
inline constexpr std::size_t kLeastSamples = 1024;  // that are taken by default, and that are worth a check

// For each row of a call.
inline std::size_t default_samples(std::size_t rows) {
  return std::max(kLeastSamples, kDefaultSamples / rows);
}

std::size_t sweeps_in_step(std::size_t samples);

// What one run reports at its final temperature. It may go on sweeping.
using Observe = std::function<std::vector<double>(Population&)>;

// How many states are worth climbing from, beside the anneal of this many chains. With 0, nothing checks it.
std::size_t starts_worth_trying(std::size_t samples, std::size_t runs);

// In bytes, for the chains, the search for modes, and what the runs report.
double memory_needed(const Network& network, std::size_t samples);

class Runs {
 public:
  // Nothing if the runs disagree or find no allowed state, or if a search for modes contradicts them. That
  // search also tries `starts`, which may have NaNs for unknown spins.
  static std::optional<Runs> anneal(const System& system, const Effort& effort, Schedule schedule,
                                    const Observe& observe, std::span<const Means> starts = {},
                                    std::size_t first_samples = kDefaultSamples);

  // The same, but throws NoAnswer.
  static Runs anneal_or_throw(const System& system, const Effort& effort, Schedule schedule,
                              const Observe& observe);

  [[nodiscard]] Estimate log_z() const { return log_z_; }
  [[nodiscard]] std::size_t chains() const { return chains_; }

  // The probability of the modes that were found but left out.
  [[nodiscard]] double doubt() const { return doubt_; }

  // That, and the probability that a state which no chain reached may still have.
  [[nodiscard]] double unseen_chance() const { return doubt_ + (1 / static_cast<double>(chains_)); }

  // Each run counts by its estimate of Z. The error is the jackknife's.
  [[nodiscard]] Estimate average(const std::function<double(const std::vector<double>&)>& of_run) const;

  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }
  [[nodiscard]] const std::vector<double>& observed(std::size_t run) const { return observed_[run]; }

 private:
  class Attempt;

  std::size_t chains_ = 0;
  Estimate log_z_;
  double doubt_ = 0;
  std::vector<double> shares_;
  std::vector<std::vector<double>> observed_;
};

}  // namespace bmc::gibbs
