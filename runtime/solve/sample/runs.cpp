#include "runtime/solve/sample/runs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>

#include "runtime/solve/engine.hpp"
#include "runtime/solve/sample/anneal.hpp"

namespace bmc::gibbs {
namespace {

constexpr double kMostAutomaticWork =
    5e8;  // updates in one step, beyond which samples are not raised unasked

constexpr std::size_t kMostRounds = 5;
constexpr double kMostDoubt = 0.05;

}  // namespace

// One attempt, with a given number of chains.
class Runs::Attempt {
 public:
  Attempt(const System& system, const Effort& effort, Schedule schedule, std::span<const Means> starts,
          bool mixes)
      : system_(system), effort_(effort), mixes_(mixes), parts_(system.independent_parts()) {
    if (!parts_.empty() && has_moves(effort, schedule)) moves_of_whole_ = system.moves();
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
      Consensus& all = runs.consensus_ = Consensus(firsts(take_records(runs.observed_)), mixes_);

      bool revised = false;
      bool is_glassy = false;
      double bound = 0;
      for (Anneal& anneal : anneals_ | std::views::reverse) {
        const Records records = take_records(runs.observed_);
        if (effort_.runs == 1) continue;
        revised = anneal.revise(records, std::fmin(all.log_z.error, 0.1) / 10) || revised;
        // In a glass, the few modes that were found can make the runs agree while many more are missed.
        is_glassy = is_glassy || (!anneal.is_thorough() && !Consensus(firsts(records), false).is_even());
        runs.doubt_ += anneal.doubt();
        bound += anneal.bound();
      }
      if (!std::isfinite(all.log_z.value) && !revised) break;
      if (effort_.runs == 1) return runs;
      if (revised) continue;
      all.log_z.error = std::hypot(all.log_z.error, system_.rounding(), runs.doubt_);
      const bool contradicted = bound > all.log_z.value + (kContradiction * all.log_z.error);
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
    Population whole = parts_.empty()
                           ? std::move(populations[0])
                           : Population::side_by_side(system_, moves_of_whole_, parts_, populations, seed);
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
  bool mixes_;
  std::vector<Part> parts_;
  Moves moves_of_whole_;        // if it has parts
  std::deque<Anneal> anneals_;  // of each part, or of the whole
};

std::optional<Runs> Runs::anneal(const System& system, const Effort& effort, Schedule schedule,
                                 const Observe& observe, std::span<const Means> starts,
                                 std::size_t first_samples) {
  const bool mixes = has_moves(effort, schedule) && system.mixes(1);
  first_samples = std::min(first_samples, default_samples(1, system.size(), mixes));
  Effort trying{effort.seed, effort.samples == 0 ? first_samples : effort.samples,
                effort.runs == 0 ? kDefaultRuns : effort.runs, effort.job};
  for (int raised = 0;; ++raised, trying.samples *= trying.samples < kDefaultSamples ? 4 : 2) {
    if (std::optional<Runs> runs = Attempt(system, trying, schedule, starts, mixes).make(observe))
      return runs;
    const double work = static_cast<double>(trying.samples * sweeps_in_step(trying.samples) * system.size());
    if (effort.samples != 0 || raised == 4 || work > kMostAutomaticWork) return std::nullopt;
  }
}

Runs Runs::anneal_or_throw(const System& system, const Effort& effort, Schedule schedule,
                           const Observe& observe, std::size_t first_samples) {
  if (system.too_cold()) throw_if_failed(BMC_ERROR_TOO_COLD);
  std::optional<Runs> runs = anneal(system, effort, schedule, observe, {}, first_samples);
  if (!runs) throw_if_failed(BMC_ERROR_DISAGREEMENT);
  return std::move(runs).value();
}

Estimate Runs::average(const std::function<double(const std::vector<double>&)>& of_run) const {
  std::vector<double> values(observed_.size());
  std::ranges::transform(observed_, values.begin(), of_run);
  return consensus_.average(std::move(values));
}

}  // namespace bmc::gibbs
