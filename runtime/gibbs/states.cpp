#include "runtime/gibbs/states.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/gibbs/fringe.hpp"

namespace bmc::gibbs {
namespace {

std::vector<double> state_of(const Reduction& reduction, const Population& population, std::size_t chain,
                             RandomStream& random) {
  return reduction.complete([&](std::size_t spin) { return population.is_on(chain, spin); }, random);
}

Runs anneal_or_throw(const SpinSystem& system, const Effort& effort, Schedule schedule,
                     const Observe& observe) {
  if (system.too_cold()) throw_if_failed(BMC_ERROR_TOO_COLD);
  std::optional<Runs> runs = Runs::anneal(system, effort, schedule, observe);
  if (!runs) throw_if_failed(BMC_ERROR_DISAGREEMENT);
  return std::move(runs).value();
}

// The betas between which a system goes from nearly free to frozen, judged by its terms.
std::pair<double, double> freezing_range(const SpinSystem& system) {
  std::vector<double> sizes;
  for (const double field : system.fields) sizes.push_back(std::abs(field));
  for (const Bond& bond : system.bonds) sizes.push_back(std::abs(bond.weight));
  std::erase(sizes, 0.0);
  if (sizes.empty()) return {1, 1};
  std::ranges::sort(sizes);
  const double terms_at_a_spin =
      std::max(1.0, 2.0 * static_cast<double>(sizes.size()) / static_cast<double>(system.size()));
  return {0.3 / (sizes[sizes.size() * 9 / 10] * std::sqrt(terms_at_a_spin)), 4 / sizes[sizes.size() / 4]};
}

}  // namespace

void draw_states(const Network& network, std::span<const double> clamps, Method method, const Effort& effort,
                 std::size_t count, const std::function<void(const std::vector<double>&)>& consume) {
  constexpr std::size_t kSeparatingSweeps = 32;
  constexpr std::size_t kSpinsInNumber = 32;
  const Fringe fringe(network, clamps, method.decimate);
  const Reduction reduction(network, fringe, clamps, network.values.data(), network.temperature);
  const std::size_t spins = fringe.core.size();
  const std::size_t numbers = (spins / kSpinsInNumber) + 1;
  const auto pack = [&](Population& population) {
    population.sweep(kSeparatingSweeps);
    std::vector<double> packed(population.chains() * numbers);
    for (std::size_t chain = 0; chain < population.chains(); ++chain) {
      for (std::size_t spin = 0; spin < spins; ++spin) {
        if (population.is_on(chain, spin))
          packed[(chain * numbers) + (spin / kSpinsInNumber)] += 1U << (spin % kSpinsInNumber);
      }
    }
    return packed;
  };
  RandomStream random(effort.seed);
  for (std::uint64_t batch = 0; count > 0; ++batch) {
    const Runs runs =
        anneal_or_throw(reduction.core(), {derive_seed(effort.seed, batch), effort.samples, 0, effort.job},
                        method.schedule, pack);
    // A quarter of the chains, so that even a run with a large share seldom has to give one twice.
    const std::size_t chains_in_run = runs.chains() / runs.shares().size();
    std::vector<std::size_t> taken(runs.shares().size());
    for (std::size_t left = runs.chains() / 4; left > 0 && count > 0; --left, --count) {
      std::size_t run = 0;
      for (double rest = random.uniform(); run + 1 < taken.size() && (rest -= runs.shares()[run]) >= 0;)
        ++run;
      const double* packed = &runs.observed(run)[taken[run]++ % chains_in_run * numbers];
      consume(reduction.complete(
          [&](std::size_t spin) {
            return (static_cast<Word>(packed[spin / kSpinsInNumber]) >> (spin % kSpinsInNumber) & 1U) != 0;
          },
          random));
    }
  }
}

SampledMoments sampled_moments(const Network& network, std::span<const double> clamps, Method method,
                               const Effort& effort) {
  const Fringe fringe(network, clamps, method.decimate);
  const Reduction reduction(network, fringe, clamps, network.values.data(), network.temperature);
  // Each run observes the mean and the variance of the energy, and then of the magnetization.
  const Runs runs = anneal_or_throw(reduction.core(), effort, method.schedule, [&](Population& population) {
    RandomStream random(derive_seed(population.seed(), 0));
    std::vector<double> observed(4);
    for (std::size_t chain = 0; chain < population.chains(); ++chain) {
      const std::vector<double> state = state_of(reduction, population, chain, random);
      double sum = 0;
      for (UnitId unit = 0; unit < state.size(); ++unit)
        sum += network.roles[unit] == Role::RealInput ? 0 : state[unit];
      for (const auto& [at, value] : {std::pair{0, network.energy(state.data())}, {2, sum}}) {
        const double gap = value - observed[at];
        observed[at] += gap / static_cast<double>(chain + 1);
        observed[at + 1] += gap * (value - observed[at]) / static_cast<double>(population.chains());
      }
    }
    return observed;
  });
  SampledMoments result;
  for (const auto& [first, which] : {std::pair{0, &Moments::energy}, {2, &Moments::magnetization}}) {
    const std::size_t at = first;
    const Estimate mean = runs.average([&](const auto& run) { return run[at]; });
    const Estimate variance =
        runs.average([&](const auto& run) { return run[at + 1] + std::pow(run[at] - mean.value, 2); });
    result.value.*which = {mean.value, variance.value};
    result.error.*which = {mean.error, variance.error};
  }
  return result;
}

std::vector<double> low_energy_state(const Network& network, std::span<const double> clamps,
                                     const Effort& effort) {
  constexpr std::size_t kRuns = 4;
  constexpr std::size_t kDefaultChains = 512;
  const Fringe fringe(network, clamps, false);
  const Reduction reduction(network, fringe, clamps, network.values.data(), 1);
  const std::pair<double, double> range = freezing_range(reduction.core());
  const int steps = std::clamp(static_cast<int>(fringe.core.size()), 50, 1000);
  const std::vector<std::vector<double>> bests = spread(*effort.job.ranks, kRuns, [&](std::size_t run) {
    std::vector<double> state;
    const std::size_t chains = ((effort.samples == 0 ? kDefaultChains : effort.samples) + kRuns - 1) / kRuns;
    Population population(reduction.core(), chains, derive_seed(effort.seed, run));
    RandomStream unused(0);
    double best = -std::numeric_limits<double>::infinity();
    for (int step = 0; step <= steps + 2; ++step) {
      effort.job.throw_if_cancelled();
      // The last steps are a quench, which settles the weakest terms.
      population.cool_to(step > steps
                             ? 1e3 * population.beta()
                             : range.first * std::pow(range.second / range.first, 1.0 * step / steps),
                         step <= steps);
      population.sweep(8);
      std::size_t leader = 0;
      for (std::size_t chain = 1; chain < chains; ++chain)
        leader = population.exponent(chain) > population.exponent(leader) ? chain : leader;
      if (population.exponent(leader) <= best && !state.empty()) continue;
      best = population.exponent(leader);
      state = state_of(reduction, population, leader, unused);
    }
    return state;
  });
  return *std::ranges::min_element(
      bests, {}, [&](const std::vector<double>& state) { return network.energy(state.data()); });
}

std::vector<std::vector<double>> anneal_chains(const Network& network, std::span<const double> clamps,
                                               const double* params, std::size_t count, std::uint64_t seed) {
  constexpr int kSteps = 44;
  const Fringe fringe(network, clamps, false);
  const Reduction reduction(network, fringe, clamps, params, network.temperature);
  Population population(reduction.core(), count, seed);
  for (int step = 0; step <= kSteps; ++step) {
    population.cool_to(std::pow(100.0, 1.0 * step / kSteps) / 10, false);
    population.sweep(2);
  }
  RandomStream unused(0);
  std::vector<std::vector<double>> states(count);
  for (std::size_t chain = 0; chain < count; ++chain)
    states[chain] = state_of(reduction, population, chain, unused);
  return states;
}

}  // namespace bmc::gibbs
