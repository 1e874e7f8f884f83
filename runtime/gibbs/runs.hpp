// Independent runs of population annealing, and what they say together.
#pragma once

#include <functional>
#include <optional>

#include "runtime/gibbs/population.hpp"
#include "runtime/parallel/job.hpp"

namespace bmc::gibbs {

enum class Schedule : std::uint8_t {
  Adaptive,  // as many steps as the network needs
  Paper,     // Rüger, Weinberger and Wittchen's 22 geometric steps from 10 T to T
};

struct Effort {
  std::uint64_t seed = 0;
  std::size_t samples = 0;  // chains in all runs; with 0, the default, raised until the runs agree
  std::size_t runs = 0;     // with 0, the default; with 1, a quick run that nothing checks
  Job job;                  // its ranks share the runs
};

inline constexpr std::size_t kDefaultSamples = 16384;

struct Estimate {
  double value = 0;
  double error = 0;
};

// What one run reports at its final temperature. It may go on sweeping.
using Observe = std::function<std::vector<double>(Population&)>;

class Runs {
 public:
  // Nothing if the runs disagree.
  static std::optional<Runs> anneal(const SpinSystem& system, const Effort& effort, Schedule schedule,
                                    const Observe& observe, std::size_t default_samples = kDefaultSamples);

  [[nodiscard]] Estimate log_z() const { return log_z_; }
  [[nodiscard]] std::size_t chains() const { return chains_; }

  // Each run counts by its estimate of Z. The error is the jackknife's.
  [[nodiscard]] Estimate average(const std::function<double(const std::vector<double>&)>& of_run) const;

  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }
  [[nodiscard]] const std::vector<double>& observed(std::size_t run) const { return observed_[run]; }

 private:
  Runs(const SpinSystem& system, const Effort& effort, Schedule schedule, const Observe& observe);
  [[nodiscard]] bool agree() const;

  std::size_t chains_ = 0;
  Estimate log_z_;
  std::vector<double> shares_;
  std::vector<std::vector<double>> observed_;
};

}  // namespace bmc::gibbs
