#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/solve/sample/anneal.hpp"
#include "runtime/solve/sample/reduction.hpp"
#include "runtime/solve/sample/runs.hpp"
#include "runtime/solve/sample/sampler.hpp"

namespace bmc::gibbs {
namespace {

constexpr std::size_t kSeparatingSweeps = 32;
constexpr std::size_t kSpinsInNumber = 32;

// Lays out what a run reports: the means of the spins, the first two moments of the exponent and of the sum
// of the spins, and some of its chains.
class Report {
 public:
  explicit Report(const System& core) : spins_(core.size()), is_symmetric_(core.is_symmetric()) {}

  // Whether a state is as likely as its mirror image.
  [[nodiscard]] bool is_symmetric() const { return is_symmetric_; }

  [[nodiscard]] std::vector<double> of(Population& population, std::size_t most_kept) const {
    population.sweep(kSeparatingSweeps - 1);
    const Means means = population.measure_means(1);
    std::vector<double> report(means.begin(), means.end());
    const std::size_t chains = population.chains();
    const std::size_t kept = std::min(chains, most_kept);
    report.resize(first_state() + (kept * numbers()));
    const std::vector<double> sums = population.field_terms(std::vector<float>(spins_, 1));
    for (std::size_t chain = 0; chain < chains; ++chain) {
      const double exponent = population.exponent(chain);
      const double sum = is_symmetric_ ? std::abs(sums[chain]) : sums[chain];
      for (std::size_t at = spins_; const double value : {exponent, exponent * exponent, sum, sum * sum})
        report[at++] += value / static_cast<double>(chains);
    }
    // In a random order, since neighbouring chains may be of one mode.
    RandomStream random(derive_seed(population.seed(), 0));
    std::vector<std::size_t> order(chains);
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t index = 0; index < kept; ++index) {
      std::swap(order[index], order[index + random.below(chains - index)]);
      for (std::size_t spin = 0; spin < spins_; ++spin) {
        if (population.is_on(order[index], spin))
          report[place_of(index, spin)] += 1U << (spin % kSpinsInNumber);
      }
    }
    return report;
  }

  [[nodiscard]] bool is_on(const std::vector<double>& report, std::size_t index, std::size_t spin) const {
    return (static_cast<Word>(report[place_of(index, spin)]) >> (spin % kSpinsInNumber) & 1U) != 0;
  }

  // The correlation between two chains, in whichever quantity has the most. The scatter of the runs shows it.
  [[nodiscard]] double correlation(const Runs& runs) const {
    const auto average = [&](std::size_t at) {
      return runs.average([&](const auto& run) { return run[at]; });
    };
    const double independent = 1 / static_cast<double>(runs.chains());
    double most = independent;
    for (const std::size_t at : {spins_, spins_ + 2}) {
      const Estimate mean = average(at);
      const double square = average(at + 1).value;
      const double variance = square - (mean.value * mean.value);
      if (variance > 1e-9 * square) most = std::max(most, mean.error * mean.error / variance);
    }
    double scatter = 0;
    double variance = 0;
    for (std::size_t spin = 0; spin < spins_ && !is_symmetric_; ++spin) {
      const Estimate mean = average(spin);
      scatter += mean.error * mean.error;
      variance += 1 - (mean.value * mean.value);
    }
    return std::max(most, variance > 0 ? scatter / variance : 0) - independent;
  }

 private:
  [[nodiscard]] std::size_t numbers() const { return (spins_ / kSpinsInNumber) + 1; }
  [[nodiscard]] std::size_t first_state() const { return spins_ + 4; }
  [[nodiscard]] std::size_t place_of(std::size_t index, std::size_t spin) const {
    return first_state() + (index * numbers()) + (spin / kSpinsInNumber);
  }

  std::size_t spins_;
  bool is_symmetric_;
};

// Sweeps until the energy no longer falls when their number is doubled, and returns that number.
std::size_t settle(Population& chains, const System& core, const Job& job) {
  constexpr std::size_t kLeastSweeps = 16;
  chains.sweep(kLeastSweeps, job);
  for (std::size_t made = kLeastSweeps;; made *= 2) {
    const Spread before = chains.exponents();
    chains.sweep(made, job);
    const Spread after = chains.exponents();
    const double error = std::sqrt((before.variance + after.variance) / kChainsInWord);
    if (std::abs(after.mean - before.mean) <= (2 * error) + core.rounding()) return 2 * made;
  }
}

// Chains that mix need no anneal and no weights, so each state comes from a chain of its own.
void draw_independently(const Reduction& reduction, std::size_t count, const Effort& effort,
                        const Solver::Consume& consume) {
  const System& core = reduction.core();
  const Moves moves = core.moves();
  const auto start = [&](std::size_t word) {
    Population chains(core, moves, kChainsInWord, derive_seed(effort.seed, word));
    chains.cool_to(1, false);
    return chains;
  };
  Population first = start(0);
  const std::size_t settled = settle(first, core, effort.job);
  const std::size_t sweeps = settled * 3 / 2 * sweeps_in_step(effort.samples) / sweeps_in_step(0);
  const std::size_t words = (count + kChainsInWord - 1) / kChainsInWord;
  const std::size_t at_once = words_at_once(core.size()) * effort.job.ranks->size();
  RandomStream random(effort.seed);
  for (std::size_t done = 0; done < words; done += at_once) {
    const auto run = [&](std::size_t index) {
      Population chains = done + index == 0 ? std::move(first) : start(done + index);
      chains.sweep(sweeps - (done + index == 0 ? settled : 0), effort.job);
      return std::vector<double>(chains.words().begin(), chains.words().end());
    };
    for (const std::vector<double>& word : spread(*effort.job.ranks, std::min(at_once, words - done), run)) {
      for (std::size_t chain = 0; chain < kChainsInWord && count > 0; ++chain, --count)
        consume(reduction.complete(
            [&](std::size_t spin) { return (static_cast<Word>(word[spin]) >> chain & 1U) != 0; }, random));
    }
  }
}

}  // namespace

double Sampler::draw(Clamps clamps, std::size_t count, const Effort& effort, const Consume& consume) const {
  Reducer reducer(network_, method_.decimate);
  const auto reduction = reducer.reduce(clamps, network_.values.data(), network_.temperature);
  const auto wanted = static_cast<double>(count);
  if (count > 0 && has_moves(effort, method_.schedule) && !reduction->core().too_cold() &&
      reduction->core().mixes(1)) {
    draw_independently(*reduction, count, effort, consume);
    return wanted;
  }
  // A few states need no more chains than a trustworthy anneal does, unless chains are nearly free.
  std::size_t samples = kDefaultSamples;
  while (samples > std::max(kLeastSamples, 8 * count) && samples * reduction->core().size() > 1U << 20U)
    samples /= 2;
  const Report report(reduction->core());
  RandomStream random(effort.seed);
  double variance_of_sum = wanted;  // of a quantity with variance 1
  for (std::uint64_t batch = 0; count > 0; ++batch) {
    const Runs runs = Runs::anneal_or_throw(
        reduction->core(), {derive_seed(effort.seed, batch), effort.samples, 0, effort.job}, method_.schedule,
        [&](Population& population) { return report.of(population, count); }, samples);
    // A quarter of the chains, so that even a run with a large share seldom has to give one twice.
    const std::size_t drawn = std::min(count, runs.chains() / 4);
    const std::size_t chains_in_run = runs.chains() / runs.shares().size();
    std::vector<std::size_t> taken(runs.shares().size());
    for (std::size_t draw = 0; draw < drawn; ++draw) {
      std::size_t run = 0;
      for (double rest = random.uniform(); run + 1 < taken.size() && (rest -= runs.shares()[run]) >= 0;)
        ++run;
      while (runs.shares()[run] == 0) --run;  // its chains may be forbidden
      const std::size_t index = taken[run]++ % chains_in_run;
      const bool mirrored = report.is_symmetric() && random.uniform() < 0.5;
      consume(reduction->complete(
          [&](std::size_t spin) { return report.is_on(runs.observed(run), index, spin) != mirrored; },
          random));
    }
    variance_of_sum += static_cast<double>(drawn * (drawn - 1)) * report.correlation(runs);
    count -= drawn;
  }
  return wanted == 0 ? 0 : wanted * wanted / variance_of_sum;
}

}  // namespace bmc::gibbs
