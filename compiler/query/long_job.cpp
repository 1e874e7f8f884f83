#include "compiler/query/long_job.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "runtime/support/text.hpp"

namespace bmc {

std::optional<LongJob> as_long_job(double core_seconds, const Job& job) {
  constexpr std::size_t kMostBusyThreads = 4;  // few jobs keep more of them busy
  const std::size_t threads =
      std::min({kMostBusyThreads, static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)});
  const double seconds = core_seconds / static_cast<double>(threads * job.ranks->size());
  if (seconds < 10) return std::nullopt;
  return LongJob{seconds, "this job is expected to take about " + shown_time(seconds)};
}

}  // namespace bmc
