#include "runtime/support/draft.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <random>
#include <utility>

namespace bmc {

// A signal handler can neither lock nor trust the heap, so it finds the drafts in static memory.
struct Listing {
  std::atomic<bool> taken;
  std::atomic<bool> filled;
  std::array<char, PATH_MAX> path;
};

namespace {

std::array<Listing, 16> listings;  // a command has at most four drafts at once
std::atomic<int> uninterrupted_threads;

}  // namespace

Draft::Draft(const std::filesystem::path& directory)
    : path_(directory / fmt::format(".bmc-{:08x}.tmp", std::random_device{}())) {
  for (Listing& listing : listings) {
    if (listing.taken.exchange(true)) continue;
    listing.path.at(path_.native().copy(listing.path.data(), listing.path.size() - 1)) = '\0';
    listing.filled = true;
    listing_ = &listing;
    break;
  }
}

Draft::~Draft() {
  if (!kept_) unlink(path_.c_str());
  keep();
}

void Draft::keep() {
  kept_ = true;
  if (Listing* listing = std::exchange(listing_, nullptr)) {
    listing->filled = false;
    listing->taken = false;
  }
}

Uninterrupted::Uninterrupted() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous_);
  ++uninterrupted_threads;
}

Uninterrupted::~Uninterrupted() {
  --uninterrupted_threads;
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

void remove_all_drafts() noexcept {
  constexpr timespec kMoment{.tv_nsec = 1'000'000};
  while (uninterrupted_threads > 0) nanosleep(&kMoment, nullptr);
  for (const Listing& listing : listings) {
    if (listing.filled) unlink(listing.path.data());
  }
}

}  // namespace bmc
