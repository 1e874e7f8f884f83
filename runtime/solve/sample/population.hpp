// Population annealing (Hukushima and Iba): chains cool together, and are copied or dropped by their
// importance weights. So each mode keeps its right share even once no chain can cross between modes.
#pragma once

#include <optional>

#include "runtime/parallel/job.hpp"
#include "runtime/solve/sample/mean_field.hpp"
#include "runtime/solve/solver.hpp"
#include "runtime/support/random.hpp"

namespace bmc::gibbs {

// How fast to cool.
struct Pace {
  double spread;  // of the log weights in one step
  std::size_t sweeps;
};

class Population {
 public:
  // Starts at beta = 0, with the spins drawn from `start`, whose fields fade out as beta rises to 1.
  Population(const System& system, std::size_t chains, std::uint64_t seed, const Independent& start = {});
  // Starts from uniform states, and makes one of the moves in place of every second sweep. They must outlive
  // it.
  Population(const System& system, const Moves& moves, std::size_t chains, std::uint64_t seed);

  // Draws as many chains as the first part has from all parts, which are at beta = 1. Only the chains that
  // count are drawn, each by the share of Z that it stands for.
  static Population pooled(std::span<const Population> parts, std::span<const std::vector<bool>> counts);

  // Puts populations of the independent parts of `whole`, which are at beta = 1, side by side.
  static Population side_by_side(const System& whole, const Moves& moves, std::span<const Part> parts,
                                 std::span<const Population> populations, std::uint64_t seed);

  [[nodiscard]] std::size_t chains() const { return chains_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] double beta() const { return heat_.beta; }
  [[nodiscard]] double log_z() const { return log_z_; }  // its exponential is unbiased, on a fixed schedule
  [[nodiscard]] double log_z_variance() const { return log_z_variance_; }  // if the steps were independent
  [[nodiscard]] double exponent(std::size_t chain) const { return exponents_[chain]; }
  [[nodiscard]] Spread exponents() const;
  [[nodiscard]] bool is_on(std::size_t chain, std::size_t spin) const {
    return (states_[((chain / kChainsInWord) * system_.size()) + spin] >> (chain % kChainsInWord) & 1U) != 0;
  }

  [[nodiscard]] std::span<const Word> words() const { return states_; }
  [[nodiscard]] Means state(std::size_t chain) const;

  // How many forbidden products hold, for each chain.
  [[nodiscard]] std::vector<double> violations() const;

  // Sum h s, for each chain.
  [[nodiscard]] std::vector<double> field_terms(std::span<const float> fields) const;

  // For each chain, up to a constant that is the same for every distribution.
  [[nodiscard]] std::vector<double> log_probabilities(const Independent& distribution) const;

  // Without resampling this is plain simulated annealing, and log_z() means nothing.
  // `progress` sets the barrier, and by default is beta. If no chain survives, log_z() is minus infinity.
  void cool_to(double beta, bool resample, std::optional<double> progress = {});
  void sweep(std::size_t times);
  void sweep(std::size_t times, const Job& job);

  // Cools to beta = 1 as fast as the chains' own spread allows, and returns the steps taken.
  std::vector<double> cool_adaptively(Pace pace, const Job& job);
  void cool_through(std::span<const double> betas, std::size_t sweeps, const Job& job, bool resample = true);

  // Over the next sweeps: the mean of each spin and then of each term in several; or of the spins alone.
  std::vector<double> measure_moments(std::size_t sweeps);
  Means measure_means(std::size_t sweeps);

 private:
  [[nodiscard]] double next_beta(double spread) const;
  [[nodiscard]] std::vector<double> log_weight_slopes() const;
  void recompute_exponents();
  void resample_for(Heat next);
  void copy_chain(const Population& source, std::size_t from, std::size_t to);

  const System& system_;
  std::size_t chains_;
  std::size_t words_;
  std::uint64_t seed_;
  RandomStream random_;
  std::vector<float> fading_fields_;
  std::vector<Word> states_;  // [word][spin]
  std::vector<double> exponents_;
  const Moves* moves_ = nullptr;
  std::uint64_t sweeps_made_ = 0;
  std::uint64_t streams_used_ = 0;
  Heat heat_;
  double next_recomputation_ = 200;  // beta times the terms at a spin
  double log_z_;
  double log_z_variance_ = 0;
};

}  // namespace bmc::gibbs
