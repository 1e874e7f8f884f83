#include "runtime/solve/sample/modes.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace bmc::gibbs {
namespace {

constexpr std::size_t kSettlingSweeps = 8;  // before a mode's means are measured, and as many for that
constexpr double kDraws = kSettlingSweeps * kChainsInWord;
constexpr std::size_t kLeastMoved = 8;  // spins; the plain anneal turns smaller clusters over by itself
constexpr double kLeastCount = 8;       // chains in a cell, for a claim on it
constexpr float kMelted = 0.2F;         // a fall in the size of a mean
constexpr std::size_t kManyRuns = 16;
constexpr std::size_t kMostOwners = 32;
constexpr std::size_t kMostLeads = 512;

// Whether two measurements of the means could be of one distribution, given that each has the noise of two
// words of chains.
bool alike(const Means& a, const Means& b) {
  double sum = 0;
  for (std::size_t spin = 0; spin < a.size(); ++spin) {
    const double variance = (2.1 - (a[spin] * a[spin]) - (b[spin] * b[spin])) / (2 * kChainsInWord);
    const double surprise = (a[spin] - b[spin]) * (a[spin] - b[spin]) / variance;
    if (surprise > 36) return false;
    sum += surprise;
  }
  return sum <= 1.5 * static_cast<double>(a.size());
}

}  // namespace

Modes::Modes(const SpinSystem& system, Population pilot, std::span<const Means> starts,
             const Settings& settings)
    : system_(system),
      settings_(settings),
      search_(system, pilot, starts, kChainsInWord * std::clamp<std::size_t>(words() / 128, 1, 4),
              derive_seed(settings.seed, 0)),
      log_z_(pilot.log_z()) {
  Path& plain = paths_.emplace_back();
  plain.means = pilot.measure_means((kSettlingSweeps * kChainsInWord + pilot.chains() - 1) / pilot.chains());
  plain.pinned.resize(system.size());
  plain.trials.push_back(std::move(pilot));
  cells_.push_back({Product(plain.means, kDraws)});

  const std::vector<Lead> leads = search_.leads();
  const bool several = leads.size() > 1;
  follow(leads, 0, std::clamp<std::size_t>(words() / 32, 3, 16),
         std::clamp<std::size_t>(words() / 128, 1, 4));
  if (several) explore(0, std::clamp<std::size_t>(words() / 16, 2, 8));
  plain.is_explored = true;
  const std::size_t depth =
      std::min<std::size_t>(16, words() / 20 / std::max<std::size_t>(1, paths_.size() - 1));
  for (std::size_t path = 1; path < paths_.size(); ++path) deepen(paths_[path], depth);
  tally_trials();
}

// Whether that much could show beside the errors of this many chains.
bool Modes::matters(double log_mass) const {
  return log_mass > log_z_ - std::log(10.0 * static_cast<double>(settings_.chains));
}

bool Modes::is_plain() const {
  return std::ranges::all_of(cells_, [](const Cell& cell) { return cell.owner == 0; });
}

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
  Population settling(system_, kChainsInWord, next_seed(), Product(lead.means, 1e6));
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
    cells_.push_back({Product(path.means, kDraws)});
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
  path.start = Product(path.pinned, kDraws);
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

// A state belongs to the cell whose centre makes it likeliest.
std::vector<std::size_t> Modes::cells_of(const Population& population) const {
  std::vector<std::size_t> cells(population.chains());
  std::vector<double> best(population.chains(), -HUGE_VAL);
  for (std::size_t cell = 0; cell < cells_.size() && cells_.size() > 1; ++cell) {
    const std::vector<double> logs = population.log_probabilities(cells_[cell].centre);
    for (std::size_t chain = 0; chain < logs.size(); ++chain) {
      if (logs[chain] > best[chain]) cells[chain] = cell;
      best[chain] = std::max(best[chain], logs[chain]);
    }
  }
  return cells;
}

Modes::Tally Modes::tally(const Population& population, std::span<const std::size_t> cells) const {
  Tally found{population.log_z(), population.log_z_variance(), std::vector<double>(cells_.size())};
  for (const std::size_t cell : cells) ++found.counts[cell];
  return found;
}

void Modes::tally_trials() {
  for (Path& path : paths_) {
    path.tallies.clear();
    for (const Population& trial : path.trials) path.tallies.push_back(tally(trial, cells_of(trial)));
  }
}

Modes::Mass Modes::mass(const Path& path, std::size_t cell) const {
  const auto runs = static_cast<double>(path.tallies.size());
  Mass mass;
  double squares = 0;
  double chains = 0;
  double variance = 0;
  for (const Tally& tally : path.tallies) {
    const double own = std::reduce(tally.counts.begin(), tally.counts.end());
    const double value = std::exp(tally.log_z - log_z_) * tally.counts[cell] / own;
    mass.value += value / runs;
    mass.count += tally.counts[cell];
    squares += value * value / runs;
    chains += own;
    variance += tally.variance / runs / runs;
  }
  // Few runs can agree by chance, so their weights and counts give a least error. A chain's weights in
  // successive steps are correlated.
  const double correlation = path.tallies.size() < kManyRuns ? 3 : 1;
  const double least = mass.count > 0 ? correlation * (variance + (1 / mass.count) - (1 / chains)) : 0;
  const double seen = runs > 1 ? (squares - (mass.value * mass.value)) / (runs - 1) : 0;
  mass.error = std::sqrt(std::max(seen, least * mass.value * mass.value));
  return mass;
}

void Modes::update_shares() {
  double total = 0;
  for (Path& path : paths_) path.share = 0;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    Path& owner = paths_[cells_[cell].owner];
    const double value = mass(owner, cell).value;
    owner.share += value;
    total += value;
  }
  for (Path& path : paths_) path.share /= std::max(total, 1e-300);
}

// Tries a path again as long as it only seems to beat an owner.
std::vector<Modes::Claim> Modes::claims() {
  for (const Path& path : paths_)
    log_z_ = std::max(log_z_, std::ranges::max(path.tallies, {}, &Tally::log_z).log_z);
  std::vector<Claim> claims;
  double total = 0;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    const Mass held = mass(paths_[cells_[cell].owner], cell);
    // Where few of the owner's runs reach a cell, most estimates are too low and so are their errors.
    const double margin = (held.error < 0.1 * held.value ? 3 : 1.5) * held.error;
    double to_beat = held.value + margin + (1e-6 * system_.magnitude * held.value);
    Claim best{cell, cells_[cell].owner, 0};
    for (std::size_t index = 0; index < paths_.size(); ++index) {
      Path& path = paths_[index];
      for (Mass rival = mass(path, cell); rival.count >= kLeastCount && rival.value > to_beat;
           rival = mass(path, cell)) {
        const auto at_least = [&](double errors) {
          // One run in many may overshoot by chance, but a thousandfold only once in a thousand.
          const bool is_spike = path.tallies.size() >= kManyRuns && rival.error > 0.7 * rival.value;
          return rival.value * (is_spike ? 1e-3 : std::exp(-errors * rival.error / rival.value));
        };
        const bool can_deepen = index > 0 && path.tallies.size() == path.trials.size() &&
                                4 * path.trials.size() <= std::max<std::size_t>(4, words() / 4) &&
                                matters(log_z_ + std::log(rival.value - held.value));
        if (at_least(can_deepen && path.trials.size() < 4 ? 6 : 2.5) > to_beat) {
          best = {cell, index, rival.value - held.value};
          to_beat = at_least(2.5);
          break;
        }
        if (!can_deepen || at_least(1) < to_beat - (margin / 2)) break;
        deepen(path, 4 * path.trials.size());
        while (path.tallies.size() < path.trials.size()) {
          const Population& trial = path.trials[path.tallies.size()];
          path.tallies.push_back(tally(trial, cells_of(trial)));
        }
      }
    }
    if (best.path == cells_[cell].owner) best = steadier_path(cell).value_or(best);
    if (best.path != cells_[cell].owner) claims.push_back(best);
    total += held.value + best.excess;
  }
  for (Claim& claim : claims) claim.excess /= total;
  std::erase_if(claims, [&](const Claim& claim) { return !matters(log_z_ + std::log(claim.excess)); });
  return claims;
}

// An owner that reaches its cell in few of the runs yields to a path that reaches it steadily.
std::optional<Modes::Claim> Modes::steadier_path(std::size_t cell) const {
  const Path& owner = paths_[cells_[cell].owner];
  const Mass held = mass(owner, cell);
  if (owner.tallies.size() < kManyRuns || held.error < 0.1 * held.value || !is_thorough())
    return std::nullopt;
  for (std::size_t index = 1; index < paths_.size(); ++index) {
    const Mass rival = mass(paths_[index], cell);
    // A rival's trials have far fewer chains than its runs will have.
    const double error = rival.error * std::sqrt(rival.count / held.count);
    if (rival.count >= 3 * kLeastCount && rival.value > held.value - (2 * held.error) &&
        3 * error / rival.value < held.error / held.value)
      return Claim{cell, index, held.error};
  }
  return std::nullopt;
}

void Modes::hand_over(std::span<const Claim> claims) {
  const Population& pilot = paths_[0].trials[0];
  const std::vector<std::size_t> cell_of_chain = cells_of(pilot);
  for (const Claim& claim : claims) {
    const std::size_t loser = std::exchange(cells_[claim.cell].owner, claim.path);
    // The plain anneal's chains in that cell may be of another mode, so they get a cell of their own.
    const auto count = static_cast<float>(std::ranges::count(cell_of_chain, claim.cell));
    if (loser != 0 || count < 2) continue;
    Means means(system_.size());
    for (std::size_t chain = 0; chain < pilot.chains(); ++chain) {
      for (std::size_t spin = 0; spin < means.size() && cell_of_chain[chain] == claim.cell; ++spin)
        means[spin] += (pilot.is_on(chain, spin) ? 1.0F : -1.0F) / count;
    }
    if (!alike(means, paths_[claim.path].means) && claim.cell < paths_.size())
      cells_.push_back({Product(means, count)});
  }
}

bool Modes::revise(std::span<const std::vector<double>> records, double tolerance) {
  const std::vector<std::size_t> running = runners();
  for (std::size_t index = 0; index < running.size() && !records.empty(); ++index) {
    std::vector<Tally>& tallies = paths_[running[index]].tallies;
    tallies.clear();
    for (const std::span<const double> record : records) {
      const std::span own = record.subspan(index * (cells_.size() + 2), cells_.size() + 2);
      tallies.push_back({own[0], own[1], {own.begin() + 2, own.end()}});
    }
  }
  std::vector<Claim> open = claims();
  doubt_ = 0;
  for (const Claim& claim : open) doubt_ += claim.excess;
  if (doubt_ <= std::max(tolerance, 4 / static_cast<double>(settings_.chains))) return false;

  // Where one mode was missed, so may its neighbours be.
  for (std::size_t round = 0; round < kMostLeads; ++round) {
    hand_over(open);
    tally_trials();
    update_shares();
    const auto promise = [](const Path& path) { return path.is_explored ? 0 : path.share; };
    const auto next = std::ranges::max_element(paths_, {}, promise);
    if (!matters(log_z_ + std::log(promise(*next)))) break;
    if (runners().size() > kMostOwners || followed_.size() == kMostLeads) {
      // Each mode that is left unexplored stands for several more.
      doubt_of_the_unexplored_ = 0;
      for (const Path& path : paths_) doubt_of_the_unexplored_ += 4 * promise(path);
      break;
    }
    const auto parent = static_cast<std::size_t>(next - paths_.begin());
    follow(search_.leads(), 0, kMostOwners, 0);
    explore(parent, kMostOwners);
    tally_trials();
    open = claims();
  }
  return true;
}

// The plain anneal, and the other paths that own a share worth their time.
std::vector<std::size_t> Modes::runners() const {
  std::vector<std::size_t> running{0};
  for (std::size_t path = 1; path < paths_.size(); ++path) {
    if (matters(log_z_ + std::log(paths_[path].share) + 2)) running.push_back(path);
  }
  return running;
}

Population Modes::join(Population plain, std::vector<double>& record) const {
  std::vector<Population> parts;
  parts.push_back(std::move(plain));
  std::vector<std::vector<bool>> counts;
  for (const std::size_t index : runners()) {
    if (const Path& path = paths_[index]; index > 0) {
      const double words = std::ceil(path.share * static_cast<double>(parts[0].chains()) / kChainsInWord);
      const std::uint64_t seed = derive_seed(parts[0].seed(), index);
      parts.emplace_back(system_, static_cast<std::size_t>(words) * kChainsInWord, seed, path.start)
          .cool_through(path.betas, settings_.pace.sweeps, settings_.job);
    }
    const std::vector<std::size_t> cells = cells_of(parts.back());
    const Tally found = tally(parts.back(), cells);
    record.insert(record.end(), {found.log_z, found.variance});
    record.insert(record.end(), found.counts.begin(), found.counts.end());
    std::vector<bool>& owned = counts.emplace_back();
    for (const std::size_t cell : cells) owned.push_back(cells_[cell].owner == index);
  }
  return is_plain() ? std::move(parts[0]) : Population::pooled(parts, counts);
}

}  // namespace bmc::gibbs
