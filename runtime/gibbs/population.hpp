// Population annealing (Hukushima and Iba): chains cool together, and are copied or dropped by their
// importance weights. So each mode keeps its right share even once no chain can cross between modes.
#pragma once

#include "runtime/gibbs/sweep.hpp"
#include "runtime/support/random.hpp"

namespace bmc::gibbs {

class Population {
 public:
  // Starts at beta = 0, where every state is as likely.
  Population(const SpinSystem& system, std::size_t chains, std::uint64_t seed);

  [[nodiscard]] std::size_t chains() const { return chains_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] double beta() const { return beta_; }
  [[nodiscard]] double log_z() const { return log_z_; }  // its exponential is unbiased, on a fixed schedule
  [[nodiscard]] double exponent(std::size_t chain) const { return exponents_[chain]; }
  [[nodiscard]] bool is_on(std::size_t chain, std::size_t spin) const {
    return (states_[((chain / kChainsInWord) * system_.size()) + spin] >> (chain % kChainsInWord) & 1U) != 0;
  }

  // The next beta, at most 1, at which the logarithms of the weights spread by about `spread`.
  [[nodiscard]] double next_beta(double spread) const;

  // Without resampling this is plain simulated annealing, and log_z() means nothing.
  void cool_to(double beta, bool resample);
  void sweep(std::size_t times);

  // Adds `share` times the population's mean of each spin and then of each bond.
  void add_moments(std::span<double> moments, double share) const;

 private:
  void recompute_exponents();
  void resample_by(double step);
  void copy_chain(std::size_t from, std::size_t to);

  const SpinSystem& system_;
  std::size_t chains_;
  std::size_t words_;
  std::uint64_t seed_;
  RandomStream random_;
  std::vector<Word> states_;  // [word][spin]
  std::vector<double> exponents_;
  std::uint64_t streams_used_ = 0;
  double beta_ = 0;
  double next_recomputation_ = 200;  // beta times the terms at a spin
  double log_z_;
};

}  // namespace bmc::gibbs
