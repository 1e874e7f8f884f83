#include "runtime/solve/sample/runs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <ranges>

#include "runtime/solve/engine.hpp"
#include "runtime/solve/sample/anneal.hpp"

namespace bmc::gibbs {
namespace {

constexpr std::size_t kDefaultRuns = 32;  // two standard errors from this many cover 94.6%
constexpr double kMostAutomaticWork =
    5e8;  // updates in one step, beyond which samples are not raised unasked

constexpr std::size_t kMostRounds = 5;
constexpr double kMostDoubt = 0.05;

// Single precision perturbs each term, and each change of a chain's exponent, by parts in 10^7.
constexpr double kRoundingShare = 1e-6;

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
    log_z.error = logs.size() > 1 ? jackknife_error(logs) : NAN;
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
  if (runs == 1 && samples != 0 && samples < kLeastSamples) return 0;
  return std::clamp<std::size_t>((samples == 0 ? kDefaultSamples : samples) / 128, 32, 256);
}

double memory_needed(const Network& network, std::size_t samples) {
  const bool is_ising = network.is_ising();
  const auto size = static_cast<double>(is_ising ? network.unit_count() : network.state_starts().back());
  const auto terms = static_cast<double>(network.edges.size() + network.terms.size());
  std::size_t literals = is_ising ? 0 : 2 * network.edges.size();
  for (const Term& term : network.terms) literals += term.literals.size();
  for (const Product& product : network.forbidden) literals += product.size();
  // A general system lists each product at each of its literals, and its parts do so again.
  const double tables = 100 * static_cast<double>(literals);
  const double chains = static_cast<double>(samples) * (40 + (size / 4));
  const double search = 3 * sizeof(float) * size * static_cast<double>(starts_worth_trying(samples, 0));
  // Each run reports a moment and a derivative for each term.
  const double reports = 2 * sizeof(double) * kDefaultRuns * (size + terms);
  return tables + chains + search + reports;
}

// One attempt, with a given number of chains.
class Runs::Attempt {
 public:
  Attempt(const System& system, const Effort& effort, Schedule schedule, std::span<const Means> starts)
      : system_(system), effort_(effort), parts_(system.independent_parts()) {
    if (parts_.empty()) anneals_.emplace_back(system, starts, effort, schedule);
    for (const Part& part : parts_) {
      std::vector<Means> own(starts.size());
      for (std::size_t start = 0; start < starts.size(); ++start) {
        for (const std::uint32_t spin : part.spins) own[start].push_back(starts[start][spin]);
      }
      Effort apart = effort;
      apart.seed = seed_of_part(effort.seed, anneals_.size());
      anneals_.emplace_back(*part.system, own, apart, schedule);
    }
  }

  std::optional<Runs> make(const Observe& observe) {
    if (std::ranges::any_of(anneals_, &Anneal::is_lost)) return std::nullopt;
    for (std::size_t round = 0; round < kMostRounds; ++round) {
      Runs runs;
      runs.chains_ = chains_in_run(effort_) * effort_.runs;
      // Fresh seeds, since the runs that chose the owners of the modes would be biased towards them.
      const std::uint64_t seed =
          round == 0 ? effort_.seed : derive_seed(effort_.seed, effort_.runs + 1 + round);
      const auto run = [&](std::size_t index) { return run_once(derive_seed(seed, index), observe); };
      runs.observed_ =
          effort_.runs == 1 ? std::vector(1, run(0)) : spread(*effort_.job.ranks, effort_.runs, run);
      const Consensus all(firsts(take_records(runs.observed_)));
      runs.shares_ = all.shares;
      runs.log_z_ = all.log_z;

      bool revised = false;
      bool is_glassy = false;
      double bound = 0;
      for (Anneal& anneal : anneals_ | std::views::reverse) {
        const Records records = take_records(runs.observed_);
        if (effort_.runs == 1) continue;
        revised = anneal.revise(records, std::fmin(all.log_z.error, 0.1) / 10) || revised;
        // In a glass, the few modes that were found can make the runs agree while many more are missed.
        is_glassy = is_glassy || (!anneal.is_thorough() && !Consensus(firsts(records)).is_even());
        runs.doubt_ += anneal.doubt();
        bound += anneal.bound();
      }
      if (!std::isfinite(all.log_z.value) && !revised) break;
      if (effort_.runs == 1) return runs;
      if (revised) continue;
      runs.log_z_.error = std::hypot(all.log_z.error, kRoundingShare * system_.magnitude, runs.doubt_);
      const bool contradicted = bound > runs.log_z_.value + (kContradiction * runs.log_z_.error);
      if (!all.is_even() || is_glassy || contradicted || runs.doubt_ > kMostDoubt) break;
      return runs;
    }
    return std::nullopt;
  }

 private:
  using Records = std::vector<std::vector<double>>;  // one from each run

  static std::uint64_t seed_of_part(std::uint64_t seed, std::size_t part) {
    return derive_seed(seed, ~std::uint64_t{part});
  }

  // What the run observes, then each anneal's record, and last a record of log Z. Each ends with its length.
  [[nodiscard]] std::vector<double> run_once(std::uint64_t seed, const Observe& observe) {
    std::vector<Population> populations;
    std::vector<double> records;
    for (Anneal& anneal : anneals_) {
      const std::size_t before = records.size();
      populations.push_back(
          anneal.run(parts_.empty() ? seed : seed_of_part(seed, populations.size()), records));
      records.push_back(static_cast<double>(records.size() - before));
    }
    Population whole = parts_.empty() ? std::move(populations[0])
                                      : Population::side_by_side(system_, parts_, populations, seed);
    records.insert(records.end(), {whole.log_z(), 1});
    std::vector<double> observed = observe(whole);
    observed.reserve(observed.size() + records.size());
    observed.insert(observed.end(), records.begin(), records.end());
    return observed;
  }

  static Records take_records(std::vector<std::vector<double>>& runs) {
    Records records;
    for (std::vector<double>& run : runs) {
      const auto first = run.end() - 1 - static_cast<std::ptrdiff_t>(run.back());
      records.emplace_back(first, run.end() - 1);
      run.erase(first, run.end());
    }
    return records;
  }

  static std::vector<double> firsts(const Records& records) {
    std::vector<double> numbers;
    for (const std::vector<double>& record : records) numbers.push_back(record.front());
    return numbers;
  }

  const System& system_;
  const Effort& effort_;
  std::vector<Part> parts_;
  std::deque<Anneal> anneals_;  // of each part, or of the whole
};

std::optional<Runs> Runs::anneal(const System& system, const Effort& effort, Schedule schedule,
                                 const Observe& observe, std::span<const Means> starts,
                                 std::size_t first_samples) {
  Effort trying{effort.seed, effort.samples == 0 ? first_samples : effort.samples,
                effort.runs == 0 ? kDefaultRuns : effort.runs, effort.job};
  for (int raised = 0;; ++raised, trying.samples *= trying.samples < kDefaultSamples ? 4 : 2) {
    if (std::optional<Runs> runs = Attempt(system, trying, schedule, starts).make(observe)) return runs;
    const double work = static_cast<double>(trying.samples * sweeps_in_step(trying.samples) * system.size());
    if (effort.samples != 0 || raised == 4 || work > kMostAutomaticWork) return std::nullopt;
  }
}

Runs Runs::anneal_or_throw(const System& system, const Effort& effort, Schedule schedule,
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
