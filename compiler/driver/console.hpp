#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <ostream>
#include <string>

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

  void note(const std::string& text, std::string_view kind = "note") const {
    end_progress();
    err << "bmc: " << kind << ": " << text << '\n';
  }

  // Rewrites one line on a terminal, a few times a second. Any thread may call it.
  void progress(const std::function<std::string()>& line) const {
    if (!interactive_) return;
    const std::scoped_lock lock(mutex_);
    if (Clock::now() - last_shown_ < std::chrono::milliseconds(200)) return;
    last_shown_ = Clock::now();
    showing_ = true;
    err << '\r' << line() << "\x1b[K" << std::flush;
  }

  void end_progress() const {
    const std::scoped_lock lock(mutex_);
    if (showing_) err << "\r\x1b[K" << std::flush;
    showing_ = false;
  }

  std::ostream& out;
  std::ostream& err;

 private:
  using Clock = std::chrono::steady_clock;

  bool interactive_;
  mutable std::mutex mutex_;
  mutable Clock::time_point last_shown_ = Clock::now();
  mutable bool showing_ = false;
};

}  // namespace bmc::driver
