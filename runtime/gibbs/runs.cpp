#include "runtime/gibbs/runs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bmc::gibbs {
namespace {

constexpr std::size_t kDefaultRuns = 32;  // two standard errors from this many cover 94.6%
constexpr double kSpread = 0.3;           // of the log weights in one step
constexpr double kQuickSpread = 0.5;
constexpr std::size_t kQuickSweepsInStep = 2;
constexpr double kMostAutomaticWork =
    5e8;  // updates in one step, beyond which samples are not raised unasked

// Single precision perturbs each term, and each change of a chain's exponent, by parts in 10^7.
constexpr double kRoundingShare = 1e-6;

// More chains alone do not cure a population that cools too fast, so beyond the default they also sweep more.
std::size_t sweeps_in_step(std::size_t samples) {
  return 4 * std::clamp<std::size_t>(samples / kDefaultSamples, 1, 8);
}

std::vector<double> paper_betas() {
  constexpr int kSteps = 22;
  std::vector<double> betas(kSteps);
  for (int step = 0; step < kSteps; ++step) betas[step] = std::pow(10.0, (step / (kSteps - 1.0)) - 1);
  return betas;
}

// Cools a population at the pace that its own spread allows, and returns the steps taken.
std::vector<double> cool_adaptively(Population& population, double pace, std::size_t sweeps, const Job& job) {
  std::vector<double> betas;
  while (population.beta() < 1) {
    job.throw_if_cancelled();
    betas.push_back(population.next_beta(pace));
    population.cool_to(betas.back(), true);
    population.sweep(sweeps);
  }
  return betas;
}

double jackknife_error(const std::vector<double>& without_each) {
  const auto count = static_cast<double>(without_each.size());
  const double mean = std::reduce(without_each.begin(), without_each.end()) / count;
  double squares = 0;
  for (const double value : without_each) squares += (value - mean) * (value - mean);
  return std::sqrt(squares * (count - 1) / count);
}

}  // namespace

Runs::Runs(const SpinSystem& system, const Effort& effort, Schedule schedule, const Observe& observe)
    : shares_(effort.runs) {
  const bool quick = effort.runs == 1;
  const std::size_t chains =
      quick ? effort.samples : std::max(kChainsInWord, (effort.samples + effort.runs - 1) / effort.runs);
  chains_ = chains * effort.runs;

  // A pilot run fixes the schedule, since adapting it to a run's own chains would bias that run.
  std::vector<double> betas;
  if (schedule == Schedule::Paper) {
    betas = paper_betas();
  } else if (!quick) {
    Population pilot(system, std::min<std::size_t>(chains, 256), derive_seed(effort.seed, effort.runs));
    betas = cool_adaptively(pilot, kSpread, sweeps_in_step(0), effort.job);
  }
  std::vector<double> logs(effort.runs);
  const auto run_one = [&](std::size_t run) {
    Population population(system, chains, derive_seed(effort.seed, run));
    for (const double beta : betas) {
      effort.job.throw_if_cancelled();
      population.cool_to(beta, !quick);
      population.sweep(schedule == Schedule::Paper ? 1 : sweeps_in_step(effort.samples));
    }
    if (betas.empty()) cool_adaptively(population, kQuickSpread, kQuickSweepsInStep, effort.job);
    const double log_z = population.log_z();
    std::vector<double> observed = observe(population);
    observed.push_back(log_z);
    return observed;
  };
  observed_ = quick ? std::vector(1, run_one(0)) : spread(*effort.job.ranks, effort.runs, run_one);
  for (std::size_t run = 0; run < effort.runs; ++run) {
    logs[run] = observed_[run].back();
    observed_[run].pop_back();
  }

  const double largest = std::ranges::max(logs);
  std::ranges::transform(logs, shares_.begin(), [&](double log) { return std::exp(log - largest); });
  const double total = std::reduce(shares_.begin(), shares_.end());
  for (double& share : shares_) share /= total;
  log_z_.value = largest + std::log(total / static_cast<double>(effort.runs));
  log_z_.error = NAN;
  if (quick) return;
  std::ranges::transform(shares_, logs.begin(), [](double share) { return std::log1p(-share); });
  log_z_.error = std::hypot(jackknife_error(logs), kRoundingShare * system.magnitude);
}

// If a few runs carry all the weight, runs not made would carry more, and no error bar is honest.
bool Runs::agree() const {
  const double effective_runs = 1 / std::inner_product(shares_.begin(), shares_.end(), shares_.begin(), 0.0);
  return shares_.size() == 1 ||
         (effective_runs >= 0.5 * static_cast<double>(shares_.size()) && std::isfinite(log_z_.error));
}

std::optional<Runs> Runs::anneal(const SpinSystem& system, const Effort& effort, Schedule schedule,
                                 const Observe& observe, std::size_t default_samples) {
  Effort trying{effort.seed, effort.samples == 0 ? default_samples : effort.samples,
                effort.runs == 0 ? kDefaultRuns : effort.runs, effort.job};
  for (int raised = 0;; ++raised, trying.samples *= trying.samples < kDefaultSamples ? 4 : 2) {
    if (Runs runs(system, trying, schedule, observe); runs.agree()) return runs;
    const double work = static_cast<double>(trying.samples * sweeps_in_step(trying.samples) * system.size());
    if (effort.samples != 0 || raised == 4 || work > kMostAutomaticWork) return std::nullopt;
  }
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
