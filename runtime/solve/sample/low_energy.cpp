#include <algorithm>
#include <cmath>

#include "runtime/solve/sample/reduction.hpp"
#include "runtime/solve/sample/sampler.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::gibbs {
namespace {

std::vector<double> state_of(const Reduction& reduction, const Population& population, std::size_t chain,
                             RandomStream& random) {
  return reduction.complete([&](std::size_t spin) { return population.is_on(chain, spin); }, random);
}

// The betas between which a system goes from nearly free to frozen, judged by its terms.
std::pair<double, double> freezing_range(const System& system) {
  std::vector<double> sizes = system.term_sizes();
  std::erase(sizes, 0.0);
  if (sizes.empty()) return {1, 1};
  std::ranges::sort(sizes);
  const double terms_at_a_spin =
      std::max(1.0, 2.0 * static_cast<double>(sizes.size()) / static_cast<double>(system.size()));
  return {0.3 / (sizes[sizes.size() * 9 / 10] * std::sqrt(terms_at_a_spin)), 4 / sizes[sizes.size() / 4]};
}

}  // namespace

GroundState Sampler::least_energy(Clamps clamps, const Effort& effort) const {
  constexpr std::size_t kRuns = 4;
  constexpr std::size_t kDefaultChains = 512;
  Reducer reducer(network_, false);
  const auto reduction = reducer.reduce(clamps, network_.values.data(), 1);
  const std::pair<double, double> range = freezing_range(reduction->core());
  const int steps = std::clamp(static_cast<int>(reduction->core().size()), 50, 1000);
  std::vector<std::vector<double>> bests = spread(*effort.job.ranks, kRuns, [&](std::size_t run) {
    std::vector<double> state;
    const std::size_t chains = ((effort.samples == 0 ? kDefaultChains : effort.samples) + kRuns - 1) / kRuns;
    Population population(reduction->core(), chains, derive_seed(effort.seed, run));
    RandomStream unused(0);
    double best = -std::numeric_limits<double>::infinity();
    for (int step = 0; step <= steps + 2; ++step) {
      effort.job.throw_if_cancelled();
      // The last steps are a quench, which settles the weakest terms.
      population.cool_to(step > steps
                             ? 1e3 * population.beta()
                             : range.first * std::pow(range.second / range.first, 1.0 * step / steps),
                         step <= steps, 1.0 * step / steps);
      population.sweep(8);
      const std::vector<double> violations = population.violations();
      const auto rank = [&](std::size_t chain) {
        return std::pair(-violations[chain], population.exponent(chain));
      };
      std::size_t leader = 0;
      for (std::size_t chain = 1; chain < chains; ++chain)
        leader = rank(chain) > rank(leader) ? chain : leader;
      if (violations[leader] > 0 || (population.exponent(leader) <= best && !state.empty())) continue;
      best = population.exponent(leader);
      state = state_of(*reduction, population, leader, unused);
    }
    return state;
  });
  // An anneal can pass a narrow valley by, so greedy descents from elsewhere get a say.
  if (const System& core = reduction->core(); core.joint_terms > 0) {
    RandomStream random(derive_seed(effort.seed, kRuns));
    const Peak peak = climb(core, core.global_starts(kChainsInWord, random), 1e3 * range.second).front();
    bests.push_back(reduction->complete([&](std::size_t spin) { return peak.means[spin] > 0; }, random));
  }
  std::erase_if(bests, [&](const std::vector<double>& state) {
    return state.size() < network_.unit_count() || network_.violated(state.data()) != nullptr;
  });
  if (bests.empty())
    throw NoAnswer(fmt::format("annealing met only forbidden states; there may be no other, or raise {}",
                               option("samples")));
  return {*std::ranges::min_element(
      bests, {}, [&](const std::vector<double>& state) { return network_.energy(state.data()); })};
}

std::vector<std::vector<double>> anneal_chains(const Network& network, std::span<const double> clamps,
                                               const double* params, std::size_t count, std::uint64_t seed) {
  constexpr int kSteps = 44;
  Reducer reducer(network, false);
  const auto reduction = reducer.reduce(clamps, params, network.temperature);
  Population population(reduction->core(), count, seed);
  for (int step = 0; step <= kSteps; ++step) {
    population.cool_to(std::pow(100.0, 1.0 * step / kSteps) / 10, false);
    population.sweep(2);
  }
  RandomStream unused(0);
  std::vector<std::vector<double>> states(count);
  for (std::size_t chain = 0; chain < count; ++chain)
    states[chain] = state_of(*reduction, population, chain, unused);
  return states;
}

}  // namespace bmc::gibbs
