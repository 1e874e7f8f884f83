#include "compiler/driver/console.hpp"

#include <utility>

#include "runtime/parallel/timer.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {

using namespace std::chrono_literals;

void Console::note(const std::string& text, std::string_view kind) const {
  const std::scoped_lock lock(mutex_);
  clear_line();
  err << "bmc: " << kind << ": " << text << '\n' << std::flush;
}

void Console::expect(double seconds) const {
  if (ticker_.joinable()) return;
  is_long_ = true;
  ticker_ = every(1s, [this, seconds, start = Clock::now()] {
    const std::chrono::duration<double> spent = Clock::now() - start;
    show([&] { return fmt::format("{} of about {}", shown_time(spent.count()), shown_time(seconds)); },
         interactive_ ? 2s : 12s);
  });
}

void Console::progress(const std::function<std::string()>& line) const {
  if (interactive_ || is_long_) show(line, interactive_ ? 200ms : 10s);
}

void Console::show(const std::function<std::string()>& line, Clock::duration after) const {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() - last_shown_ < after) return;
  last_shown_ = Clock::now();
  showing_ = interactive_;
  err << (interactive_ ? "\r" + line() + "\x1b[K" : "bmc: " + line() + '\n') << std::flush;
}

void Console::end_progress() const {
  ticker_ = {};
  const std::scoped_lock lock(mutex_);
  clear_line();
}

void Console::clear_line() const {
  if (std::exchange(showing_, false)) err << "\r\x1b[K" << std::flush;
}

}  // namespace bmc::driver
