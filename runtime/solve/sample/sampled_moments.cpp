#include <algorithm>
#include <cmath>

#include "runtime/solve/sample/reduction.hpp"
#include "runtime/solve/sample/runs.hpp"
#include "runtime/solve/sample/sampler.hpp"

namespace bmc::gibbs {
namespace {

constexpr double kRareLogOdds = 7;  // a flip rarer than this is counted by its probability

// The mean and variance of one quantity over a population.
class Accumulator {
 public:
  void add_state(double value) {
    if (count_++ == 0) origin_ = value;
    last_ = value - origin_;
    sum_ += last_;
    squares_ += last_ * last_;
  }

  // Adds what the last state would gain in expectation if one unit were drawn again. That is 0 on average.
  void add_flip(double chance, double change) {
    sum_ += chance * change;
    squares_ += chance * change * ((2 * last_) + change);
  }

  [[nodiscard]] double mean() const { return origin_ + (sum_ / count_); }
  [[nodiscard]] double variance() const { return (squares_ / count_) - (sum_ / count_ * (sum_ / count_)); }

 private:
  double origin_ = 0;
  double last_ = 0;
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

// The mean and the variance of the energy, and then of the magnetization.
std::vector<double> observe(const Network& network, const Reduction& reduction,
                            const Population& population) {
  RandomStream random(derive_seed(population.seed(), 0));
  Accumulator energy;
  Accumulator magnetization;
  std::vector<Reduction::Change> changes;
  for (std::size_t chain = 0; chain < population.chains(); ++chain) {
    const std::vector<double> state =
        reduction.complete([&](std::size_t spin) { return population.is_on(chain, spin); }, random);
    energy.add_state(network.energy(state.data()));
    magnetization.add_state(network.magnetization(state.data()));
    // When cold, all of the variance can lie in flips that no chain makes.
    changes.clear();
    reduction.list_changes(state, changes);
    for (const Reduction::Change& change : changes) {
      if (std::abs(change.log_odds) < kRareLogOdds) continue;
      const double chance = 1 / (1 + std::exp(-change.log_odds));
      energy.add_flip(chance, change.energy);
      magnetization.add_flip(chance, change.magnetization);
    }
  }
  return {energy.mean(), energy.variance(), magnetization.mean(), magnetization.variance()};
}

}  // namespace

MomentsWithErrors Sampler::moments(Clamps clamps, const Effort& effort) const {
  Reducer reducer(network_, method_.decimate);
  const auto reduction = reducer.reduce(clamps, network_.values.data(), network_.temperature);
  const Runs runs = Runs::anneal_or_throw(
      reduction->core(), effort, method_.schedule,
      [&](Population& population) { return observe(network_, *reduction, population); });
  double free = 0;
  double free_spins = 0;
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    if (!std::isnan(reduction->known()[unit])) continue;
    ++free;
    free_spins += network_.is_categorical(unit) ? 0 : 1;
  }
  const auto chains = static_cast<double>(runs.chains());
  MomentsWithErrors result;
  // `step` is about what one unit's flip changes, in a state so rare that no chain reached it.
  const auto estimate = [&](std::size_t at, Spread Moments::* which, double step) {
    const Estimate mean = runs.average([&](const auto& run) { return run[at]; });
    const Estimate variance =
        runs.average([&](const auto& run) { return run[at + 1] + std::pow(run[at] - mean.value, 2); });
    const auto unseen = [&](double power) {
      return (std::pow(std::min(free, 1.0) * step, power) / chains) +
             (runs.doubt() * std::pow(free * step, power));
    };
    result.value.*which = {mean.value, std::max(0.0, variance.value)};
    result.error.*which = {std::max(mean.error, unseen(1)), std::max(variance.error, unseen(2))};
  };
  estimate(0, &Moments::energy,
           network_.temperature * std::min(std::log(chains), 2 * reduction->core().largest_at_spin));
  estimate(2, &Moments::magnetization, free_spins > 0 ? 1 - network_.off_value() : 0);
  return result;
}

}  // namespace bmc::gibbs
