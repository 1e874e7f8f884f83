#include "runtime/gibbs/runs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/engine.hpp"
#include "runtime/gibbs/modes.hpp"

namespace bmc::gibbs {
namespace {

constexpr std::size_t kDefaultRuns = 32;  // two standard errors from this many cover 94.6%
constexpr Pace kPace{0.3, 4};
constexpr Pace kQuickPace{0.5, 2};
constexpr std::size_t kPilotChains = 256;
constexpr double kMostAutomaticWork =
    5e8;  // updates in one step, beyond which samples are not raised unasked

constexpr std::size_t kLeastChecked = 1024;  // chains in a quick run; for fewer, a check would cost too much
constexpr std::size_t kFewSpins = 8;         // whose every state the chains start in
constexpr std::size_t kMostRounds = 5;
constexpr double kMostDoubt = 0.05;

// Single precision perturbs each term, and each change of a chain's exponent, by parts in 10^7.
constexpr double kRoundingShare = 1e-6;

// More chains alone do not cure a population that cools too fast, so beyond the default they also sweep more.
std::size_t sweeps_in_step(std::size_t samples) {
  return kPace.sweeps * std::clamp<std::size_t>(samples / kDefaultSamples, 1, 8);
}

std::vector<double> paper_betas() {
  constexpr int kSteps = 22;
  std::vector<double> betas(kSteps);
  for (int step = 0; step < kSteps; ++step) betas[step] = std::pow(10.0, (step / (kSteps - 1.0)) - 1);
  return betas;
}

double jackknife_error(const std::vector<double>& without_each) {
  const auto count = static_cast<double>(without_each.size());
  const double mean = std::reduce(without_each.begin(), without_each.end()) / count;
  double squares = 0;
  for (const double value : without_each) squares += (value - mean) * (value - mean);
  return std::sqrt(squares * (count - 1) / count);
}

// What several estimates of log Z say together.
struct Consensus {
  explicit Consensus(std::vector<double> logs) : shares(logs.size()) {
    const double largest = std::ranges::max(logs);
    std::ranges::transform(logs, shares.begin(), [&](double log) { return std::exp(log - largest); });
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= total;
    log_z.value = largest + std::log(total / static_cast<double>(logs.size()));
    std::ranges::transform(shares, logs.begin(), [](double share) { return std::log1p(-share); });
    log_z.error = jackknife_error(logs);
  }

  // If a few runs carry all the weight, runs not made would carry more, and no error bar is honest.
  [[nodiscard]] bool is_even() const {
    const double effective_runs = 1 / std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
    return effective_runs >= 0.5 * static_cast<double>(shares.size()) && std::isfinite(log_z.error);
  }

  std::vector<double> shares;
  Estimate log_z;
};

}  // namespace

std::size_t starts_worth_trying(std::size_t samples, std::size_t runs) {
  if (runs == 1 && samples != 0 && samples < kLeastChecked) return 0;
  return std::clamp<std::size_t>((samples == 0 ? kDefaultSamples : samples) / 128, 32, 256);
}

// One attempt, with a given number of chains.
class Runs::Annealer {
 public:
  Annealer(const SpinSystem& system, const Effort& effort, Schedule schedule, const Observe& observe,
           std::span<const Means> starts)
      : system_(system),
        effort_(effort),
        is_paper_(schedule == Schedule::Paper),
        observe_(observe),
        starts_(starts) {}

  Runs quickly() {
    Population population(system_, effort_.samples, derive_seed(effort_.seed, 0));
    if (is_paper_) {
      population.cool_through(paper_betas(), 1, effort_.job, false);
    } else {
      population.cool_adaptively(kQuickPace, effort_.job);
      if (starts_worth_trying(effort_.samples, 1) > 0)
        look_for_modes(population, effort_.samples, kQuickPace);
    }
    std::vector<double> record;
    Population joined = modes_ ? modes_->join(std::move(population), record) : std::move(population);
    Runs runs;
    runs.chains_ = effort_.samples;
    runs.log_z_ = {joined.log_z(), NAN};
    runs.shares_ = {1};
    runs.observed_ = {observe_(joined)};
    return runs;
  }

  std::optional<Runs> carefully() {
    const std::size_t chains = std::max(kChainsInWord, (effort_.samples + effort_.runs - 1) / effort_.runs);
    // A pilot run fixes the schedule, since adapting it to a run's own chains would bias that run.
    Population pilot(system_, std::min(chains, kPilotChains), derive_seed(effort_.seed, effort_.runs));
    betas_ = is_paper_ ? paper_betas() : pilot.cool_adaptively(kPace, effort_.job);
    if (is_paper_) pilot.cool_through(betas_, 1, effort_.job);
    look_for_modes(pilot, chains * effort_.runs, {kPace.spread, sweeps_in_step(effort_.samples)});

    for (std::size_t round = 0; round < kMostRounds; ++round) {
      Runs runs;
      runs.chains_ = chains * effort_.runs;
      // Fresh seeds, since runs that chose the owners of the modes would be biased towards them.
      const std::uint64_t seed =
          round == 0 ? effort_.seed : derive_seed(effort_.seed, effort_.runs + 1 + round);
      runs.observed_ = spread(*effort_.job.ranks, effort_.runs,
                              [&](std::size_t run) { return run_once(chains, derive_seed(seed, run)); });
      const Consensus all(take_last(runs.observed_));
      const Consensus plain(take_last(runs.observed_));
      const std::vector<std::vector<double>> records = take_records(runs.observed_);
      const double tolerance = std::fmax(least_tolerance(runs.chains_), std::min(all.log_z.error, 0.1) / 10);
      if (modes_ && modes_->revise(records, tolerance)) continue;

      runs.shares_ = all.shares;
      runs.doubt_ = modes_ ? modes_->doubt() : 0;
      runs.log_z_ = {all.log_z.value,
                     std::hypot(all.log_z.error, kRoundingShare * system_.magnitude, runs.doubt_)};
      if (all.is_even() && !is_contradicted(runs, plain)) return runs;
      break;
    }
    return std::nullopt;
  }

 private:
  static double least_tolerance(std::size_t chains) { return 4 / static_cast<double>(chains); }

  void look_for_modes(const Population& pilot, std::size_t chains, Pace pace) {
    if (system_.size() <= kFewSpins || system_.bonds.empty()) return;
    modes_.emplace(system_, pilot, starts_,
                   Modes::Settings{chains, pace, derive_seed(effort_.seed, effort_.runs + 1), effort_.job});
    modes_->revise({}, least_tolerance(chains));
  }

  // What it observes, then the modes' record and its length, the plain anneal's log Z, and the whole log Z.
  [[nodiscard]] std::vector<double> run_once(std::size_t chains, std::uint64_t seed) const {
    Population plain(system_, chains, seed);
    plain.cool_through(betas_, is_paper_ ? 1 : sweeps_in_step(effort_.samples), effort_.job);
    const double plain_log_z = plain.log_z();
    std::vector<double> record;
    Population joined = modes_ ? modes_->join(std::move(plain), record) : std::move(plain);
    record.insert(record.end(), {static_cast<double>(record.size()), plain_log_z, joined.log_z()});
    std::vector<double> observed = observe_(joined);
    observed.reserve(observed.size() + record.size());
    observed.insert(observed.end(), record.begin(), record.end());
    return observed;
  }

  static std::vector<double> take_last(std::vector<std::vector<double>>& runs) {
    std::vector<double> taken;
    for (std::vector<double>& run : runs) {
      taken.push_back(run.back());
      run.pop_back();
    }
    return taken;
  }

  static std::vector<std::vector<double>> take_records(std::vector<std::vector<double>>& runs) {
    const auto length = static_cast<std::ptrdiff_t>(take_last(runs).front());
    std::vector<std::vector<double>> records;
    for (std::vector<double>& run : runs) {
      records.emplace_back(run.end() - length, run.end());
      run.erase(run.end() - length, run.end());
    }
    return records;
  }

  [[nodiscard]] bool is_contradicted(const Runs& runs, const Consensus& plain) const {
    if (!modes_) return false;
    // In a glass, the few modes that were found can make the runs agree while many more are missed.
    const bool is_glassy = !plain.is_even() && !modes_->search().is_thorough();
    return is_glassy || runs.doubt_ > kMostDoubt ||
           modes_->search().bound() > runs.log_z_.value + (kContradiction * runs.log_z_.error);
  }

  const SpinSystem& system_;
  const Effort& effort_;
  bool is_paper_;
  const Observe& observe_;
  std::span<const Means> starts_;
  std::vector<double> betas_;
  std::optional<Modes> modes_;
};

std::optional<Runs> Runs::anneal(const SpinSystem& system, const Effort& effort, Schedule schedule,
                                 const Observe& observe, std::span<const Means> starts,
                                 std::size_t default_samples) {
  Effort trying{effort.seed, effort.samples == 0 ? default_samples : effort.samples,
                effort.runs == 0 ? kDefaultRuns : effort.runs, effort.job};
  if (trying.runs == 1) return Annealer(system, trying, schedule, observe, starts).quickly();
  for (int raised = 0;; ++raised, trying.samples *= trying.samples < kDefaultSamples ? 4 : 2) {
    if (std::optional<Runs> runs = Annealer(system, trying, schedule, observe, starts).carefully())
      return runs;
    const double work = static_cast<double>(trying.samples * sweeps_in_step(trying.samples) * system.size());
    if (effort.samples != 0 || raised == 4 || work > kMostAutomaticWork) return std::nullopt;
  }
}

Runs Runs::anneal_or_throw(const SpinSystem& system, const Effort& effort, Schedule schedule,
                           const Observe& observe) {
  if (system.too_cold()) throw_if_failed(BMC_ERROR_TOO_COLD);
  std::optional<Runs> runs = anneal(system, effort, schedule, observe);
  if (!runs) throw_if_failed(BMC_ERROR_DISAGREEMENT);
  return std::move(runs).value();
}

Estimate Runs::average(const std::function<double(const std::vector<double>&)>& of_run) const {
  if (shares_.size() == 1) return {of_run(observed_[0]), NAN};
  // Relative to the first run, so that runs which all agree give exactly their value.
  const double first = of_run(observed_[0]);
  std::vector<double> values(shares_.size());
  std::ranges::transform(observed_, values.begin(), [&](const auto& run) { return of_run(run) - first; });
  const double mean = std::inner_product(values.begin(), values.end(), shares_.begin(), 0.0);
  for (std::size_t run = 0; run < values.size(); ++run)
    values[run] = (mean - (shares_[run] * values[run])) / (1 - shares_[run]);
  return {first + mean, jackknife_error(values)};
}

}  // namespace bmc::gibbs
