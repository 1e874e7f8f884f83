// What the command does when it is told to stop.
#pragma once

#include <csignal>
#include <string>
#include <utility>
#include <vector>

namespace bmc::driver {

// From now on, a signal that ends the process first removes the files that it has not finished.
void remove_drafts_on_signals();

// While this lives, a signal that asks the process to end only raises a flag, so that the work so far can be
// saved. A later Ctrl-C or termination request ends it at once. A closed pipe does neither.
class Interruption {
 public:
  // Until the work first looks at the flag, it is still planning or compiling and has nothing to save. A
  // signal then ends the command at once, with this as the cause.
  explicit Interruption(std::string_view too_early);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  static bool raised();

 private:
  std::string last_words_;
  std::vector<std::pair<int, struct sigaction>> previous_;
};

}  // namespace bmc::driver
