// A file in the making, which neither an exception nor a signal leaves behind.
#pragma once

#include <csignal>
#include <filesystem>

namespace bmc {

class Draft {
 public:
  // Only picks a fresh name; the caller makes the file.
  explicit Draft(const std::filesystem::path& directory);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // From now on, nothing removes the file.
  void keep();

 private:
  std::filesystem::path path_;
  struct Listing* listing_ = nullptr;
  bool kept_ = false;
};

// While this lives, a signal that would end the process waits.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  sigset_t previous_{};
};

// For a signal handler that goes on to end the process.
void remove_all_drafts() noexcept;

}  // namespace bmc
