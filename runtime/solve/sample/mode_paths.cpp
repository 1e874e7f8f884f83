// The part of Modes that turns leads into paths.
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/solve/sample/modes.hpp"

namespace bmc::gibbs {
namespace {

constexpr std::size_t kLeastMoved = 8;  // spins; the plain anneal turns smaller clusters over by itself
constexpr float kMelted = 0.2F;         // a fall in the size of a mean

}  // namespace

// Mean field can underrate a mode by far, so the best few leads that seem too light are followed too.
void Modes::follow(const std::vector<Lead>& leads, std::size_t parent, std::size_t most,
                   std::size_t long_shots) {
  for (const Lead& lead : leads) {
    if (std::ranges::any_of(followed_, [&](const Followed& before) { return before.covers(lead); }) ||
        (has_second_opinion_ && alike(paths_[0].means, lead.means)))
      continue;
    if (most-- == 0 || (!matters(lead.log_mass) && long_shots-- == 0) || followed_.size() == kMostLeads)
      return;
    followed_.push_back({lead.means, lead.bound, lead.moved.empty()});
    add_path(lead, parent, followed_.back().end);
  }
}

// Mean field freezes a broad mode into countless peaks. They differ only in the spins that melt again.
bool Modes::Followed::covers(const Lead& lead) const {
  constexpr float kFar = 0.4F;
  // A path that pins only the spins which moved may do better than one that pinned them all.
  if (pins_all && !lead.moved.empty()) return false;
  if (alike(start, lead.means)) return true;
  std::size_t melted = 0;
  std::size_t others = 0;
  for (std::size_t spin = 0; spin < start.size(); ++spin) {
    if (std::abs(lead.means[spin] - start[spin]) < kFar) continue;
    ++(std::abs(start[spin]) - std::abs(end[spin]) > kMelted ? melted : others);
  }
  return melted > 0 && 8 * others <= melted && others < kLeastMoved && lead.bound < bound + 1;
}

void Modes::add_path(const Lead& lead, std::size_t parent, Means& end) {
  // Mean field sees too much order, and some of its peaks melt at once.
  Population settling(system_, kChainsInWord, next_seed(), system_.independent(lead.means, 1e6));
  settling.cool_through(std::array{1.0}, kSettlingSweeps, settings_.job, false);
  Path path{.means = settling.measure_means(kSettlingSweeps)};
  end = path.pinned = path.means;
  // Spins that did not move start as in the parent, so that they reach all the states that they do there.
  for (std::size_t spin = 0; spin < lead.moved.size(); ++spin) {
    if (lead.moved[spin] || paths_[parent].pinned[spin] != 0) continue;
    path.means[spin] = paths_[parent].means[spin];
    path.pinned[spin] = 0;
  }
  // One path that repeats the plain anneal is worth having, as a second opinion.
  const auto is_redundant = [&](const Path& twin) {
    ++repeats_;
    return &twin != &paths_.front() || std::exchange(has_second_opinion_, true);
  };
  const auto known =
      std::ranges::find_if(paths_, [&](const Path& other) { return alike(other.means, path.means); });
  if (known != paths_.end() && is_redundant(*known)) return;

  end = try_out(path);
  // A spin that melts on the way should not be pinned: it may freeze again before its pin has faded.
  for (int again = 0; again < 3; ++again) {
    Path looser{.means = path.means, .pinned = path.pinned};
    std::size_t melted = 0;
    for (std::size_t spin = 0; spin < end.size(); ++spin) {
      if (std::abs(path.pinned[spin]) < 0.7F || std::abs(path.pinned[spin]) - std::abs(end[spin]) < kMelted)
        continue;
      looser.means[spin] = looser.pinned[spin] = 0;
      ++melted;
    }
    if (melted < std::max(kLeastMoved, end.size() / 25)) break;
    Means looser_end = try_out(looser);
    if (looser.trials[0].log_z() < path.trials[0].log_z() - 1) break;
    path = std::move(looser);
    end = std::move(looser_end);
  }
  const Population& trial = path.trials[0];
  if (!matters(trial.log_z() + 2)) return;
  if (known == paths_.end()) {
    cells_.push_back({system_.independent(path.means, kDraws)});
    if (const Path* twin = path_that_mingles_with(trial)) {
      cells_.pop_back();
      const Population& other = twin->trials[0];
      const double error = std::sqrt(trial.log_z_variance() + other.log_z_variance());
      if (trial.log_z() < other.log_z() + (4 * error) && is_redundant(*twin)) return;
    }
  }
  log_z_ = std::max(log_z_, trial.log_z());
  paths_.push_back(std::move(path));
}

// Fixes the path's schedule by a first trial, and returns where its chains end.
Means Modes::try_out(Path& path) {
  path.start = system_.independent(path.pinned, kDraws);
  Population& trial = path.trials.emplace_back(system_, kChainsInWord, next_seed(), path.start);
  path.betas = trial.cool_adaptively(settings_.pace, settings_.job);
  return trial.measure_means(1);
}

// If chains of two paths lie on both sides of the newest cell's border, it only cuts one broad mode in two.
const Modes::Path* Modes::path_that_mingles_with(const Population& trial) const {
  constexpr double kSome = 0.15;
  const auto share = [](const std::vector<std::size_t>& cells, std::size_t cell) {
    return static_cast<double>(std::ranges::count(cells, cell)) / static_cast<double>(cells.size());
  };
  const std::size_t newest = cells_.size() - 1;
  const std::vector<std::size_t> own = cells_of(trial);
  for (auto path = paths_.rbegin(); path != paths_.rend() && share(own, newest) <= 1 - kSome; ++path) {
    const std::vector<std::size_t> cells = cells_of(path->trials[0]);
    double overlap = 0;
    for (std::size_t cell = 0; cell <= newest; ++cell)
      overlap += std::min(share(own, cell), share(cells, cell));
    if (overlap > 0.6) return &*path;
  }
  return nullptr;
}

void Modes::explore(std::size_t parent, std::size_t most) {
  const std::size_t count = kChainsInWord * (parent > 0 ? 6 : std::clamp<std::size_t>(words() / 32, 1, 4));
  std::vector<Lead> leads = search_.leads_near(paths_[parent].trials[0], count);
  if (parent == 0) {
    std::erase_if(leads, [](const Lead& lead) {
      return static_cast<std::size_t>(std::ranges::count(lead.moved, true)) < kLeastMoved;
    });
  }
  follow(leads, parent, most, 0);
  paths_[parent].is_explored = true;
}

void Modes::deepen(Path& path, std::size_t trials) {
  const std::size_t first = path.trials.size();
  while (path.trials.size() < trials)
    path.trials.emplace_back(system_, kChainsInWord, next_seed(), path.start);
  tbb::parallel_for(first, path.trials.size(), [&](std::size_t trial) {
    path.trials[trial].cool_through(path.betas, settings_.pace.sweeps, settings_.job);
  });
}

}  // namespace bmc::gibbs
