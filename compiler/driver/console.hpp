#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <ostream>
#include <string>
#include <thread>

namespace bmc::driver {

// Results go to `out`; messages and progress go to `err`.
class Console {
 public:
  Console(std::ostream& results, std::ostream& messages, bool interactive)
      : out(results), err(messages), interactive_(interactive) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { end_progress(); }

  [[nodiscard]] bool is_interactive() const { return interactive_; }

  void note(const std::string& text, std::string_view kind = "note") const;

  // From now on, shows the progress of a long job even where `err` is no terminal.
  void expect(double seconds) const;

  // Rewrites one line on a terminal a few times a second, or adds one to a log now and then. Any thread may
  // call it.
  void progress(const std::function<std::string()>& line) const;
  void end_progress() const;

  std::ostream& out;
  std::ostream& err;

 private:
  using Clock = std::chrono::steady_clock;

  void show(const std::function<std::string()>& line, Clock::duration after) const;
  void clear_line() const;

  bool interactive_;
  mutable std::mutex mutex_;
  mutable Clock::time_point last_shown_ = Clock::now();
  mutable bool showing_ = false;
  mutable bool is_long_ = false;
  mutable std::jthread ticker_;  // for work that tells no progress of its own
};

}  // namespace bmc::driver
