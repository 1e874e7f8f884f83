#include "compiler/query/long_job.hpp"

#include <algorithm>
#include <utility>

#include "runtime/support/text.hpp"

namespace bmc {

double busy_cores(const Job& job) {
  constexpr std::size_t kMostBusyThreads = 4;  // few jobs keep more of them busy
  return static_cast<double>(std::min(kMostBusyThreads, usable_threads()) * job.ranks->size());
}

std::optional<LongJob> as_long_job(double core_seconds, const Job& job) {
  const double seconds = core_seconds / busy_cores(job);
  if (seconds < 10) return std::nullopt;
  return LongJob{seconds, "this job is expected to take about " + shown_time(seconds)};
}

RowClock::RowClock(EngineOptions& options, std::size_t rows)
    : tell_(std::exchange(options.on_estimate, std::bind_front(&RowClock::estimate, this))),
      job_(options.job),
      rows_(static_cast<double>(rows)) {}

void RowClock::start_row() {
  const auto now = std::chrono::steady_clock::now();
  if (started_ == 0) start_ = now;
  const double spent = std::chrono::duration<double>(now - start_).count();
  if (spent > 1) estimate(busy_cores(job_) * spent * rows_ / started_);
  ++started_;
}

void RowClock::estimate(double core_seconds) {
  if (tell_ && as_long_job(core_seconds, job_)) std::exchange(tell_, nullptr)(core_seconds);
}

}  // namespace bmc
