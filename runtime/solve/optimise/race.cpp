#include "runtime/solve/optimise/race.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>

#include "runtime/support/random.hpp"

namespace bmc::optimise {
namespace {

constexpr std::size_t kDefaultSamples = 512;
constexpr std::size_t kMostSearches = 256;  // beyond which more samples make them longer

constexpr double kRepeats = 5;  // of its best energy, which end a counted search

// How many times the default effort and repeats a search spends on a target before it gives up.
constexpr double kWorkForTarget = 400;
constexpr double kRepeatsForTarget = 40;

constexpr double kSecondsBetweenConferences = 0.05;

// Gives every rank what the others found.
void share(const Ranks& ranks, std::vector<Found>& found) {
  const auto all = spread(ranks, found.size(), [&](std::size_t index) {
    std::vector<double> numbers{found[index].energy, found[index].seconds, found[index].runner_up};
    numbers.insert(numbers.end(), found[index].state.begin(), found[index].state.end());
    return numbers;
  });
  std::ranges::transform(all, found.begin(), [](const std::vector<double>& numbers) {
    return Found{{numbers.begin() + 3, numbers.end()}, numbers[0], numbers[1], numbers[2]};
  });
}

}  // namespace

std::size_t wanted_searches(std::size_t samples) {
  return (((samples == 0 ? kDefaultSamples : samples) - 1) / kSamplesInSearch) + 1;
}

bool Runner::is_on_target(double energy) const {
  return energy <= race_.target_;
}

void Runner::offer(const Spins& state, double energy) {
  if (race_.is_lower(best_.energy, energy)) best_.runner_up = std::min(best_.runner_up, energy);
  if (energy >= best_.energy) return;
  best_ = race_.is_lower(energy, best_.energy) ? Found{state, energy, race_.seconds(), best_.energy}
                                               : Found{state, energy, best_.seconds, best_.runner_up};
  if (is_on_target(energy)) race_.has_ended_ = true;
}

bool Runner::must_stop() const {
  const Effort& effort = race_.effort_;
  effort.job.throw_if_cancelled();
  const double now = race_.seconds();
  if (now >= effort.goal.seconds.value_or(HUGE_VAL) || (effort.goal.interrupted && effort.goal.interrupted()))
    race_.has_ended_ = true;
  if (std::this_thread::get_id() == race_.main_thread_ && race_.confers_ && now >= race_.next_conference_)
    race_.confer(true);
  return race_.has_ended_;
}

bool Runner::goes_on(double spent, std::size_t repeats) const {
  if (must_stop()) return false;
  const Effort& effort = race_.effort_;
  if (effort.goal.seconds) return true;
  const double length = std::max(1.0, static_cast<double>(wanted_searches(effort.samples)) / kMostSearches);
  return spent < length * (effort.goal.energy ? kWorkForTarget : 1) &&
         static_cast<double>(repeats) < length * kRepeats * (effort.goal.energy ? kRepeatsForTarget : 1);
}

std::size_t Race::searches() const {
  if (is_counted()) return std::min(wanted_searches(effort_.samples), kMostSearches);
  const Ranks& ranks = *effort_.job.ranks;
  return ranks.size() * std::ranges::min(gathered(ranks, std::vector{usable_threads()}));
}

void Race::confer(bool is_busy) {
  std::array<double, 2> ended_and_busy{has_ended_ ? 1.0 : 0.0, is_busy ? 1.0 : 0.0};
  effort_.job.ranks->add_up(ended_and_busy);
  if (ended_and_busy[0] > 0) has_ended_ = true;
  confers_ = ended_and_busy[0] == 0 && ended_and_busy[1] > 0;
  next_conference_ = seconds() + kSecondsBetweenConferences;
}

std::vector<Found> Race::run(double offset, double magnitude, const std::function<void(Runner&)>& search) {
  tolerance_ = 1e-14 * magnitude;
  if (effort_.goal.energy) target_ = *effort_.goal.energy - offset + tolerance_ + (1e-15 * std::abs(offset));
  const Ranks& ranks = *effort_.job.ranks;
  confers_ = ranks.size() > 1 && effort_.goal.energy;
  std::vector<Found> found(searches());
  tbb::parallel_for(ranks.rank(), found.size(), ranks.size(), [&](std::size_t index) {
    Runner runner(*this, derive_seed(effort_.seed, index));
    if (index == 0 || !runner.must_stop()) search(runner);
    found[index] = runner.best();
  });
  while (confers_) confer(false);
  if (ranks.size() > 1) {
    share(ranks, found);
    has_ended_ = sum_over(ranks, has_ended_ ? 1 : 0) > 0;
  }

  std::erase_if(found, [](const Found& each) { return each.energy == HUGE_VAL; });
  std::ranges::stable_sort(found, {}, &Found::energy);
  for (const Found& each : found) {
    if (!is_lower(found[0].energy, each.energy)) found[0].seconds = std::min(found[0].seconds, each.seconds);
  }
  return found;
}

}  // namespace bmc::optimise
