#pragma once

#include <array>
#include <atomic>
#include <csignal>

namespace bmc::driver {

// While this lives, a first Ctrl-C or termination request only raises a flag. A second ends the process.
class Interruption {
 public:
  Interruption() {
    raised = false;
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { raised = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (std::size_t index = 0; index < kSignals.size(); ++index)
      sigaction(kSignals.at(index), &action, &previous_.at(index));
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    for (std::size_t index = 0; index < kSignals.size(); ++index)
      sigaction(kSignals.at(index), &previous_.at(index), nullptr);
  }

  static inline std::atomic<bool> raised;

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM};
  std::array<struct sigaction, 2> previous_{};
};

}  // namespace bmc::driver
