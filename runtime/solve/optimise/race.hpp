// Independent searches for low energy on threads and ranks, and what ends them.
#pragma once

#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>

#include "runtime/solve/optimise/ising.hpp"
#include "runtime/solve/solver.hpp"

namespace bmc::optimise {

struct Found {
  Spins state;
  double energy = HUGE_VAL;     // if nothing was found
  double seconds = 0;           // from the start of the race
  double runner_up = HUGE_VAL;  // the next higher energy that the search met
};

inline constexpr std::size_t kSamplesInSearch = 128;  // of `Effort::samples`, for each counted search
inline constexpr double kWorkBetweenPolls = 1e7;

// With 0 samples, by default.
std::size_t wanted_searches(std::size_t samples);

class Race;

// One search's best state, and its view of the race.
class Runner {
 public:
  Runner(Race& race, std::uint64_t seed) : race_(race), seed_(seed) {}

  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] const Found& best() const { return best_; }
  [[nodiscard]] bool is_on_target(double energy) const;

  void offer(const Spins& state, double energy);

  // Call this every few milliseconds. It throws if the job is cancelled.
  [[nodiscard]] bool must_stop() const;

  // Whether to start again, given the share of the default effort that is spent, and how many starts have
  // ended at the best energy.
  [[nodiscard]] bool goes_on(double spent, std::size_t repeats = 0) const;

 private:
  Race& race_;
  std::uint64_t seed_;
  Found best_;
};

// With neither a time limit nor a target, the searches and their work are counted, so that the threads do not
// change the result. Otherwise each thread has one search.
class Race {
 public:
  // Starts the clock.
  explicit Race(const Effort& effort) : effort_(effort) {}

  [[nodiscard]] bool is_counted() const { return !effort_.goal.seconds && !effort_.goal.energy; }
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  [[nodiscard]] bool is_lower(double energy, double other) const { return energy < other - tolerance_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }  // before the searches had done their work

  // The searches' energies leave out `offset`, and are sums of terms whose sizes add up to `magnitude`. Every
  // rank gets the best of each search that found a state, lowest first. Of equals, the first has the earliest
  // time.
  std::vector<Found> run(double offset, double magnitude, const std::function<void(Runner&)>& search);

 private:
  friend class Runner;
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::size_t searches() const;
  void confer(bool is_busy);

  const Effort& effort_;
  Clock::time_point start_ = Clock::now();
  double tolerance_ = 0;
  double target_ = -HUGE_VAL;
  std::atomic<bool> has_ended_ = false;

  // Ranks tell each other when the target is reached.
  std::thread::id main_thread_ = std::this_thread::get_id();
  bool confers_ = false;
  double next_conference_ = 0;
};

}  // namespace bmc::optimise
