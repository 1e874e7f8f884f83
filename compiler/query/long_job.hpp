// Tells a long job from a short one, on the threads at hand.
#pragma once

#include <chrono>

#include "compiler/query/engines.hpp"

namespace bmc {

// Joint states and terms in a call that someone might want to interrupt.
inline constexpr double kLongWork = 3e7;

struct LongJob {
  double seconds;
  std::string note;
};

// How many cores a job can be expected to keep busy.
double busy_cores(const Job& job);

// Nothing if work of so many seconds on one core will soon be done.
std::optional<LongJob> as_long_job(double core_seconds, const Job& job);

// Estimates a job from its first rows, where the weights decide how long a row takes.
class RowClock {
 public:
  // Takes over the options' on_estimate, and passes on only the first estimate that is long.
  RowClock(EngineOptions& options, std::size_t rows);
  RowClock(const RowClock&) = delete;
  RowClock& operator=(const RowClock&) = delete;

  void start_row();

 private:
  void estimate(double core_seconds);

  std::function<void(double)> tell_;
  Job job_;
  double rows_;
  double started_ = 0;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace bmc
