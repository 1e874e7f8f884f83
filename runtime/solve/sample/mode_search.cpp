#include "runtime/solve/sample/mode_search.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/solve/optimise/optimiser.hpp"
#include "runtime/solve/sample/spin_system.hpp"

namespace bmc::gibbs {
namespace {

constexpr std::size_t kAnnealedStarts = 4;
constexpr float kMoved = 0.3F;        // a change in a mean
constexpr double kNearBest = 5;       // in log Z
constexpr std::size_t kFewPeaks = 4;  // starts for each

std::vector<Means> some_states(const Population& population) {
  std::vector<Means> states;
  for (std::size_t index = 0; index < kAnnealedStarts; ++index)
    states.push_back(population.state(index * population.chains() / kAnnealedStarts));
  return states;
}

// The best state of each of the optimiser's searches. Their work grows with the number of starts as
// the anneal's does, from a trifle beside the quick runs of training to about a fifth of a default estimate.
std::vector<optimise::Found> low_states(const SpinSystem& system, std::size_t starts, std::uint64_t seed) {
  const std::size_t searches = starts / kChainsInWord;
  const optimise::Ising ising(system.fields, system.bonds);
  const Effort effort{.seed = seed, .samples = searches * optimise::kSamplesInSearch};
  optimise::Race race(effort);
  const double work =
      std::min(300 * std::pow(searches, 3) * ising.pass_work(), optimise::default_work(ising.pass_work()));
  return optimise::minimise(ising, 0, work, race);
}

// Whether several searches found the best state or its mirror image, and none found another that comes near
// it.
bool stands_alone(std::span<const optimise::Found> found) {
  const optimise::Found& best = found.front();
  std::size_t hits = 0;
  for (const optimise::Found& each : found) {
    const bool is_hit =
        each.state == best.state || std::ranges::equal(each.state, best.state, std::not_equal_to{});
    if ((is_hit ? each.runner_up : each.energy) < best.energy + kNearBest) return false;
    hits += is_hit ? 1 : 0;
  }
  return hits > 1;
}

}  // namespace

ModeSearch::ModeSearch(const System& system, const Population& annealed, std::span<const Means> starts,
                       std::size_t count, std::uint64_t seed)
    : system_(system), random_(seed) {
  std::vector<Means> all = some_states(annealed);
  all.push_back(mirrored(all[0]));
  std::ranges::move(system.global_starts(count - all.size(), random_), std::back_inserter(all));
  for (const Means& start : starts) all.push_back(system.completed(start));
  peaks_ = climb(system, all);
  bound_ = peaks_[0].bound;
  for (const Peak& peak : peaks_) {
    if (peak.starts[0] < kAnnealedStarts) known_.push_back(peak.means);
  }

  // Where starts keep reaching new peaks, a higher one may be too narrow for any of them.
  const auto* spins = dynamic_cast<const SpinSystem*>(&system);
  if (spins == nullptr || kFewPeaks * peaks_.size() < all.size()) return;
  const std::vector<optimise::Found> found = low_states(*spins, count, derive_seed(seed, 0));
  std::vector<Means> low;
  for (const optimise::Found& each : found) {
    low.emplace_back(each.state.begin(), each.state.end());
    low.push_back(mirrored(low.back()));
  }
  optimised_ = climb(system, low);
  if (stands_alone(found)) lone_bound_ = optimised_[0].bound;
  std::erase_if(optimised_, [&](const Peak& peak) {
    return peak.bound < bound_ - 1 ||
           std::ranges::any_of(peaks_, [&](const Peak& known) { return alike(known.means, peak.means); });
  });
  if (!optimised_.empty()) bound_ = std::max(bound_, optimised_[0].bound);
}

std::vector<Lead> ModeSearch::leads() const {
  std::vector<Lead> leads;
  for (const auto* peaks : {&optimised_, &peaks_}) {
    for (const Peak& peak : *peaks) leads.push_back({peak.means, peak.bound, peak.bound});
  }
  return leads;
}

std::vector<Lead> ModeSearch::leads_near(const Population& population, std::size_t count) {
  const std::vector<Peak> bases = climb(system_, some_states(population));
  const double elsewhere = largest_shortfall_;
  largest_shortfall_ = std::max(elsewhere, population.log_z() - bases[0].bound);
  std::vector<Means> starts;
  std::vector<std::vector<bool>> clusters;
  for (std::size_t index = 0; index < count; ++index) {
    Means& start = starts.emplace_back(bases[index % bases.size()].means);
    const std::size_t rank = random_.below(random_.below(peaks_.size()) + 1);
    const std::size_t kind = index == 0 ? 0 : random_.below(3);
    const Means& other = kind == 1 ? peaks_[rank].means : known_[random_.below(known_.size())];
    const Means donor = kind == 0 ? mirrored(start) : other;
    std::size_t spin = 0;
    for (int attempt = 0; attempt == 0 || (attempt < 16 && std::abs(donor[spin] - start[spin]) < kMoved);
         ++attempt)
      spin = random_.below(start.size());
    clusters.push_back(index == 0 ? std::vector(start.size(), true) : system_.cluster_around(spin, random_));
    for (spin = 0; spin < start.size(); ++spin)
      start[spin] = clusters[index][spin] ? donor[spin] : start[spin];
  }

  known_.push_back(bases[0].means);

  std::vector<Lead> leads;
  for (Peak& peak : climb(system_, starts)) {
    bound_ = std::max(bound_, peak.bound);
    const std::size_t index = std::ranges::min(
        peak.starts, {}, [&](std::size_t start) { return std::ranges::count(clusters[start], true); });
    const Peak& base = bases[index % bases.size()];
    std::vector<bool>& moved = clusters[index];
    bool differs = false;
    for (std::size_t spin = 0; spin < moved.size(); ++spin) {
      if (std::abs(peak.means[spin] - base.means[spin]) > kMoved) moved[spin] = differs = true;
    }
    // What mean field overlooks in the spins that stayed, it overlooks in the base too. In those that
    // moved, it may overlook as much as at any other mode.
    if (differs)
      leads.push_back({std::move(peak.means), peak.bound,
                       peak.bound + std::max(elsewhere, population.log_z() - base.bound), moved});
  }
  std::ranges::stable_sort(leads, std::greater{}, &Lead::log_mass);
  return leads;
}

bool ModeSearch::is_thorough(double spurious) const {
  constexpr double kFew = 4;
  const auto is_rival = [&](const Peak& peak) {
    return peak.bound > lone_bound_ - kNearBest && std::abs(peak.bound - lone_bound_) > 0.01;
  };
  if (lone_bound_ > bound_ - 0.01 && std::ranges::none_of(peaks_, is_rival)) return true;
  const auto found_once = [&](const Peak& peak) {
    return peak.bound > bound_ - kNearBest && peak.starts.size() == 1;
  };
  return peaks_[0].starts.back() >= kAnnealedStarts && peaks_[0].bound > bound_ - 1 &&
         std::floor((1 - spurious) * static_cast<double>(std::ranges::count_if(peaks_, found_once))) <=
             std::min(kFew, (2 * static_cast<double>(peaks_[0].starts.size())) - 2);
}

}  // namespace bmc::gibbs
