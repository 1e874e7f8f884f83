// What long work needs to know of its surroundings.
#pragma once

#include <atomic>
#include <stdexcept>

#include "runtime/parallel/ranks.hpp"

namespace bmc {

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

struct Job {
  const Ranks* ranks = &one_process();
  const std::atomic<bool>* cancelled = nullptr;  // raised from another thread to abandon the work

  [[nodiscard]] bool is_cancelled() const { return cancelled != nullptr && *cancelled; }
  void throw_if_cancelled() const {
    if (is_cancelled()) throw Cancelled();
  }
};

}  // namespace bmc
