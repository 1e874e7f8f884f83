#include "runtime/solve/sample/modes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace bmc::gibbs {
namespace {

constexpr double kLeastCount = 8;  // chains in a cell, for a claim on it
constexpr std::size_t kManyRuns = 16;
constexpr std::size_t kMostOwners = 32;

}  // namespace

Modes::Modes(const System& system, Population pilot, std::span<const Means> starts, const Settings& settings)
    : system_(system),
      settings_(settings),
      search_(system, pilot, starts, kChainsInWord * std::clamp<std::size_t>(words() / 128, 1, 4),
              derive_seed(settings.seed, 0)),
      log_z_(pilot.log_z()) {
  Path& plain = paths_.emplace_back();
  plain.means = pilot.measure_means((kSettlingSweeps * kChainsInWord + pilot.chains() - 1) / pilot.chains());
  plain.pinned.resize(system.size());
  plain.trials.push_back(std::move(pilot));
  cells_.push_back({system_.independent(plain.means, kDraws)});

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

void Modes::tally_new_trials(Path& path) const {
  for (const Population& trial : std::span(path.trials).subspan(path.tallies.size()))
    path.tallies.push_back(tally(trial, cells_of(trial)));
}

void Modes::tally_trials() {
  for (Path& path : paths_) {
    path.tallies.clear();
    tally_new_trials(path);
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

bool Modes::may_claim(std::size_t path, std::size_t cell) const {
  return paths_[path].tallies.size() > paths_[path].trials.size() ||
         std::ranges::count(cells_[cell].beaten, path) == 0;
}

// Tries a path again as long as it only seems to beat the cell's best.
void Modes::challenge(std::size_t index, Contest& contest) {
  Path& path = paths_[index];
  const std::size_t cell = contest.best.cell;
  if (!may_claim(index, cell)) return;
  for (Mass rival = mass(path, cell); rival.count >= kLeastCount && rival.value > contest.to_beat;
       rival = mass(path, cell)) {
    // One run in many may overshoot by chance, but a thousandfold only once in a thousand.
    const bool is_spike = path.tallies.size() >= kManyRuns && rival.error > 0.7 * rival.value;
    const auto at_least = [&](double errors) {
      return rival.value * (is_spike ? 1e-3 : std::exp(-errors * rival.error / rival.value));
    };
    const bool can_deepen = index > 0 && path.tallies.size() == path.trials.size() &&
                            4 * path.trials.size() <= std::max<std::size_t>(4, words() / 4) &&
                            matters(log_z_ + std::log(rival.value - contest.held));
    if (at_least(can_deepen && path.trials.size() < 4 ? 6 : 2.5) > contest.to_beat) {
      contest.best = {cell, index, rival.value - contest.held};
      contest.to_beat = at_least(2.5);
      return;
    }
    if (!can_deepen || at_least(1) < contest.to_beat - (contest.margin / 2)) return;
    deepen(path, 4 * path.trials.size());
    tally_new_trials(path);
  }
}

std::vector<Modes::Claim> Modes::claims() {
  for (const Path& path : paths_)
    log_z_ = std::max(log_z_, std::ranges::max(path.tallies, {}, &Tally::log_z).log_z);
  std::vector<Claim> claims;
  double total = 0;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    const Mass held = mass(paths_[cells_[cell].owner], cell);
    // Where few of the owner's runs reach a cell, most estimates are too low and so are their errors.
    const double margin = (held.error < 0.1 * held.value ? 3 : 1.5) * held.error;
    Contest contest{{cell, cells_[cell].owner, 0},
                    held.value,
                    margin,
                    held.value + margin + (system_.rounding() * held.value)};
    for (std::size_t index = 0; index < paths_.size(); ++index) challenge(index, contest);
    Claim best = contest.best;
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
    if (may_claim(index, cell) && rival.count >= 3 * kLeastCount &&
        rival.value > held.value - (2 * held.error) && 3 * error / rival.value < held.error / held.value)
      return Claim{cell, index, held.error};
  }
  return std::nullopt;
}

void Modes::hand_over(std::span<const Claim> claims) {
  const Population& pilot = paths_[0].trials[0];
  const std::vector<std::size_t> cell_of_chain = cells_of(pilot);
  for (const Claim& claim : claims) {
    const std::size_t loser = std::exchange(cells_[claim.cell].owner, claim.path);
    if (loser > 0 && paths_[loser].tallies.size() > paths_[loser].trials.size())
      cells_[claim.cell].beaten.push_back(loser);
    // The plain anneal's chains in that cell may be of another mode, so they get a cell of their own.
    const auto count = static_cast<float>(std::ranges::count(cell_of_chain, claim.cell));
    if (loser != 0 || count < 2) continue;
    Means means(system_.size());
    for (std::size_t chain = 0; chain < pilot.chains(); ++chain) {
      for (std::size_t spin = 0; spin < means.size() && cell_of_chain[chain] == claim.cell; ++spin)
        means[spin] += (pilot.is_on(chain, spin) ? 1.0F : -1.0F) / count;
    }
    if (!alike(means, paths_[claim.path].means) && claim.cell < paths_.size())
      cells_.push_back({system_.independent(means, count)});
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
