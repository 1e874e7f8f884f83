#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace bmc {

// Calls `tick` at intervals, until the thread is destroyed.
std::jthread every(std::chrono::milliseconds interval, auto tick) {
  return std::jthread([interval, tick](const std::stop_token& stop) mutable {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any woken;
    while (!woken.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) tick();
  });
}

}  // namespace bmc
