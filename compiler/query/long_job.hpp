// Tells a long job from a short one, on the threads at hand.
#pragma once

#include <optional>
#include <string>

#include "runtime/parallel/job.hpp"

namespace bmc {

struct LongJob {
  double seconds;
  std::string note;
};

// Nothing if work of so many seconds on one core will soon be done.
std::optional<LongJob> as_long_job(double core_seconds, const Job& job);

}  // namespace bmc
