#include <algorithm>
#include <cmath>

#include "runtime/solve/optimise/least_energy.hpp"
#include "runtime/solve/optimise/race.hpp"
#include "runtime/solve/sample/sampler.hpp"
#include "runtime/solve/sample/state_reduction.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::gibbs {
namespace {

// The betas between which a system goes from nearly free to frozen, judged by its terms.
std::pair<double, double> freezing_range(const StateSystem& system) {
  // Halved, as a +-1 spin's terms are half of what its flip changes.
  std::vector<double> sizes;
  for (const float field : system.relative_fields) sizes.push_back(-field * system.scale / 2);
  for (const Polynomial::Monomial& monomial : system.terms.monomials)
    sizes.push_back(std::abs(monomial.weight) / (monomial.plain == monomial.size ? 2 : 1));
  std::erase(sizes, 0.0);
  if (sizes.empty()) return {1, 1};
  std::ranges::sort(sizes);
  const double terms_at_a_spin =
      std::max(1.0, 2.0 * static_cast<double>(sizes.size()) / static_cast<double>(system.size()));
  return {0.3 / (sizes[sizes.size() * 9 / 10] * std::sqrt(terms_at_a_spin)), 4 / sizes[sizes.size() / 4]};
}

// Anneals units with many states, long terms and forbidden states, which the optimiser's lanes cannot hold.
class StateSearch {
 public:
  StateSearch(const Network& network, const StateReduction& reduction, bool is_counted)
      : network_(network),
        reduction_(reduction),
        core_(reduction.core()),
        range_(freezing_range(core_)),
        usual_steps_(std::clamp<std::size_t>(core_.size(), 50, 1000)),
        first_steps_(is_counted ? usual_steps_ : 8) {}

  // Against a clock, short anneals come first, so that there is soon an answer.
  void operator()(optimise::Runner& runner) const {
    RandomStream random(runner.seed());
    std::size_t spent = 0;
    for (std::size_t start = 0; start == 0 || runner.goes_on(1.0 * spent / usual_steps_); ++start) {
      const std::size_t steps = first_steps_ * (1 + start);
      anneal(steps, derive_seed(runner.seed(), start), runner);
      spent += steps;
      // An anneal can pass a narrow valley by, so greedy descents from elsewhere get a say.
      if (core_.joint_terms == 0 || runner.must_stop()) continue;
      const Peak peak = climb(core_, core_.global_starts(kChainsInWord, random), 1e3 * range_.second).front();
      offer([&](std::size_t spin) { return peak.means[spin] > 0; }, runner);
    }
  }

  [[nodiscard]] std::vector<double> completed(const optimise::Spins& spins) const {
    RandomStream unused(0);
    return reduction_.complete([&](std::size_t spin) { return spins[spin] > 0; }, unused);
  }

 private:
  static constexpr std::size_t kChains = 128;
  static constexpr int kSweepsInStep = 8;

  void offer(const Reduction::IsOn& is_on, optimise::Runner& runner) const {
    optimise::Spins spins(core_.size());
    for (std::size_t spin = 0; spin < spins.size(); ++spin) spins[spin] = is_on(spin) ? 1 : -1;
    const std::vector<double> state = completed(spins);
    if (network_.violated(state.data()) == nullptr) runner.offer(spins, network_.energy(state.data()));
  }

  void anneal(std::size_t steps, std::uint64_t seed, optimise::Runner& runner) const {
    Population population(core_, kChains, seed);
    double best = -HUGE_VAL;
    for (std::size_t step = 0; step <= steps + 2 && (step == 0 || !runner.must_stop()); ++step) {
      // The last steps are a quench, which settles the weakest terms.
      const double progress = 1.0 * step / steps;
      population.cool_to(step > steps ? 1e3 * population.beta()
                                      : range_.first * std::pow(range_.second / range_.first, progress),
                         step <= steps, progress);
      for (int sweep = 0; sweep < kSweepsInStep && !runner.must_stop(); sweep += 2) population.sweep(2);
      const std::vector<double> violations = population.violations();
      const auto rank = [&](std::size_t chain) {
        return std::pair(-violations[chain], population.exponent(chain));
      };
      std::size_t leader = 0;
      for (std::size_t chain = 1; chain < kChains; ++chain)
        leader = rank(chain) > rank(leader) ? chain : leader;
      if (violations[leader] > 0 || population.exponent(leader) <= best) continue;
      best = population.exponent(leader);
      offer([&](std::size_t spin) { return population.is_on(leader, spin); }, runner);
    }
  }

  const Network& network_;
  const StateReduction& reduction_;
  const StateSystem& core_;
  std::pair<double, double> range_;
  std::size_t usual_steps_;
  std::size_t first_steps_;
};

}  // namespace

GroundState Sampler::least_energy(Clamps clamps, const Effort& effort) const {
  if (network_.is_ising()) return optimise::least_energy(network_, clamps, effort);
  optimise::Race race(effort);
  const StateReduction reduction(network_, clamps, network_.values.data(), 1);
  const StateSearch search(network_, reduction, race.is_counted());
  const std::vector<optimise::Found> found =
      race.run(0, reduction.core().magnitude + std::abs(reduction.log_factor()), search);
  if (found.empty() && race.has_ended() && !effort.goal.seconds)
    throw NoAnswer("the search was interrupted before it met an allowed state");
  if (found.empty()) {
    throw NoAnswer(fmt::format("annealing met only forbidden states; there may be no other, or raise {}",
                               option(race.is_counted() ? "samples" : "time_limit")));
  }
  return {.state = search.completed(found[0].state), .seconds_to_best = found[0].seconds};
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
    states[chain] =
        reduction->complete([&](std::size_t spin) { return population.is_on(chain, spin); }, unused);
  return states;
}

}  // namespace bmc::gibbs
