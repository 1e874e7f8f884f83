// The part of StateSystem that serves the search for modes.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <queue>

#include "runtime/solve/sample/state_system.hpp"

namespace bmc::gibbs {
namespace {

template <std::size_t kLanes>
using Lanes = std::array<float, kLanes>;

// Here and below, `means` is [spin][kLanes].
template <std::size_t kLanes>
Lanes<kLanes> mean_of(const Polynomial& polynomial, const Polynomial::Monomial& monomial,
                      const float* means) {
  Lanes<kLanes> product;
  product.fill(1);
  const std::span spins = polynomial.spins_of(monomial);
  for (const std::uint32_t spin : spins.first(monomial.plain)) {
    const float* own = means + (spin * kLanes);
    for (std::size_t lane = 0; lane < kLanes; ++lane) product[lane] *= (1 + own[lane]) / 2;
  }
  for (const std::uint32_t spin : spins.subspan(monomial.plain)) {
    const float* own = means + (spin * kLanes);
    for (std::size_t lane = 0; lane < kLanes; ++lane) product[lane] *= (own[kLanes + lane] - own[lane]) / 2;
  }
  return product;
}

template <std::size_t kLanes>
Lanes<kLanes> pull_on(const Polynomial& polynomial, std::size_t spin, const float* means) {
  Lanes<kLanes> sum{};
  for (const Polynomial::Pair pair : polynomial.pairs_at(spin)) {
    const float* other = means + (pair.spin * kLanes);
    for (std::size_t lane = 0; lane < kLanes; ++lane) sum[lane] += pair.weight / 2 * (1 + other[lane]);
  }
  for (const Polynomial::Monomial& monomial : polynomial.others_at(spin)) {
    const Lanes<kLanes> mean = mean_of<kLanes>(polynomial, monomial, means);
    const auto weight = static_cast<float>(monomial.weight);
    for (std::size_t lane = 0; lane < kLanes; ++lane) sum[lane] += weight * mean[lane];
  }
  return sum;
}

// Writes [state][kLanes], and leaves the unit's spins off.
template <std::size_t kLanes>
void find_log_weights(const StateSystem& system, std::size_t unit, Heat heat, float* means, double* logs) {
  const std::size_t first = system.first_spin[unit];
  const std::size_t end = system.first_spin[unit + 1];
  std::fill(means + (first * kLanes), means + (end * kLanes), -1);
  for (std::size_t spin = first; spin < end; ++spin) {
    std::fill_n(means + (spin * kLanes), kLanes, 1);
    const Lanes<kLanes> pull = pull_on<kLanes>(system.terms, spin, means);
    const Lanes<kLanes> violations = pull_on<kLanes>(system.forbidden, spin, means);
    std::fill_n(means + (spin * kLanes), kLanes, -1);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      *logs++ = (heat.beta * system.scale * (system.relative_fields[spin] + pull[lane])) -
                (violations[lane] > 0 ? heat.barrier * violations[lane] : 0);
    }
  }
}

// From the log weights of a unit's states to the means of its spins, both `stride` apart.
void set_means(const double* logs, std::size_t states, std::size_t stride, float* means) {
  double greatest = logs[0];
  for (std::size_t state = 1; state < states; ++state) greatest = std::max(greatest, logs[state * stride]);
  float total = 0;
  for (std::size_t at = 0; at < states * stride; at += stride)
    total += means[at] = std::exp(static_cast<float>(std::max(logs[at] - greatest, -80.0)));
  for (std::size_t at = 0; at < states * stride; at += stride) means[at] = (2 * means[at] / total) - 1;
}

// The chance of each state of each unit. Means need not add up, and a unit with no spin on is uniform.
std::vector<double> chances_of(const StateSystem& system, const Means& means) {
  std::vector<double> chances(means.size());
  std::ranges::transform(means, chances.begin(), [](double mean) { return std::max(0.0, 1 + mean); });
  for (std::size_t unit = 0; unit < system.unit_count(); ++unit) {
    const std::span own(&chances[system.first_spin[unit]],
                        system.first_spin[unit + 1] - system.first_spin[unit]);
    const double total = std::reduce(own.begin(), own.end());
    for (double& chance : own) chance = total > 0 ? chance / total : 1 / static_cast<double>(own.size());
  }
  return chances;
}

}  // namespace

std::vector<double> StateSystem::log_weights(std::size_t unit, Heat heat, Means& means) const {
  const Means own(means.begin() + first_spin[unit], means.begin() + first_spin[unit + 1]);
  std::vector<double> logs(own.size());
  find_log_weights<1>(*this, unit, heat, means.data(), logs.data());
  std::ranges::copy(own, &means[first_spin[unit]]);
  return logs;
}

Independent StateSystem::independent(const Means& means, double draws) const {
  Independent found{std::vector<float>(size())};
  const std::vector<double> chances = chances_of(*this, means);
  for (std::size_t unit = 0; unit < unit_count(); ++unit) {
    const double states = first_spin[unit + 1] - first_spin[unit];
    double mean = 0;
    for (std::size_t spin = first_spin[unit]; spin < first_spin[unit + 1]; ++spin) {
      const float field = found.fields[spin] =
          static_cast<float>(std::log(((chances[spin] * states * draws) + 1) / (draws + 1)) / 2);
      mean += std::exp(2.0 * field) / states;
      found.log_mean -= field;
    }
    found.log_mean += std::log(mean);
  }
  return found;
}

float StateSystem::mean_field_sweep(double beta, float* means) const {
  const Heat heat = mean_field_heat(beta);
  std::vector<double> logs;
  std::vector<float> before;
  float largest = 0;
  for (std::size_t unit = 0; unit < unit_count(); ++unit) {
    const std::size_t states = first_spin[unit + 1] - first_spin[unit];
    float* own = means + (first_spin[unit] * kChainsInWord);
    before.assign(own, own + (states * kChainsInWord));
    logs.resize(before.size());
    find_log_weights<kChainsInWord>(*this, unit, heat, means, logs.data());
    for (std::size_t lane = 0; lane < kChainsInWord; ++lane)
      set_means(&logs[lane], states, kChainsInWord, own + lane);
    for (std::size_t at = 0; at < before.size(); ++at)
      largest = std::max(largest, std::abs(own[at] - before[at]));
  }
  return largest;
}

double StateSystem::mean_field_bound(const Means& means, double beta) const {
  // The bound holds only if no forbidden state has a chance, so each product loses its rarest state.
  Means kept = means;
  for (const Polynomial::Monomial& product : forbidden.monomials)
    kept[std::ranges::min(forbidden.spins_of(product), {}, [&](std::uint32_t spin) { return kept[spin]; })] =
        -1;
  for (std::size_t unit = 0; unit < unit_count(); ++unit) {
    if (*std::max_element(kept.begin() + first_spin[unit], kept.begin() + first_spin[unit + 1]) <= -1)
      return -beta * std::transform_reduce(terms.monomials.begin(), terms.monomials.end(), magnitude,
                                           std::plus{}, [](const auto& one) { return std::abs(one.weight); });
  }
  const std::vector<double> chances = chances_of(*this, kept);
  double bound = 0;
  for (std::size_t spin = 0; spin < size(); ++spin) {
    if (chances[spin] > 0) bound += chances[spin] * ((beta * fields[spin]) - std::log(chances[spin]));
    kept[spin] = static_cast<float>((2 * chances[spin]) - 1);
  }
  for (const Polynomial::Monomial& monomial : terms.monomials)
    bound += beta * monomial.weight * mean_of<1>(terms, monomial, kept.data())[0];
  return bound;
}

Means StateSystem::completed(Means means) const {
  std::vector<std::size_t> unknown;
  for (std::size_t unit = 0; unit < unit_count(); ++unit) {
    if (!std::isnan(means[first_spin[unit]])) continue;
    unknown.push_back(unit);
    std::fill(means.begin() + first_spin[unit], means.begin() + first_spin[unit + 1], -1);
  }
  for (const std::size_t unit : unknown) {
    const std::vector<double> logs = log_weights(unit, mean_field_heat(1), means);
    set_means(logs.data(), logs.size(), 1, &means[first_spin[unit]]);
  }
  return means;
}

StateSystem::Growth StateSystem::grow_from(std::size_t seed, std::size_t most) const {
  constexpr double kTaken = -1;
  Growth growth;
  std::vector<double> pulls(unit_count());
  // Of two that are tied as tightly, the one that was reached first comes first.
  std::priority_queue<std::tuple<double, std::ptrdiff_t, std::size_t>> waiting;
  waiting.emplace(0, 0, seed);
  std::size_t unreached = 0;
  double cut = 0;
  double least = HUGE_VAL;
  while (growth.units.size() < most) {
    if (waiting.empty()) waiting.emplace(0, 0, unreached++);
    const std::size_t unit = std::get<2>(waiting.top());
    waiting.pop();
    if (pulls[unit] == kTaken) continue;
    pulls[unit] = kTaken;
    growth.units.push_back(unit);
    for (const Tie& tie : ties_[unit]) {
      cut += pulls[tie.unit] == kTaken ? -tie.strength : tie.strength;
      if (pulls[tie.unit] != kTaken)
        waiting.emplace(pulls[tie.unit] += tie.strength, -std::ssize(growth.units), tie.unit);
    }
    if (const double share = cut / static_cast<double>(growth.units.size()); share < least) {
      least = share;
      growth.tightest = growth.units.size();
    }
  }
  return growth;
}

std::vector<Means> StateSystem::global_starts(std::size_t count, RandomStream& random) const {
  const auto states_of = [&](std::size_t unit) -> std::size_t {
    return first_spin[unit + 1] - first_spin[unit];
  };
  std::vector<Means> starts(1);
  for (const double chance : chances_of(*this, Means(size())))
    starts[0].push_back(static_cast<float>((2 * chance) - 1));
  const auto add_start = [&](const auto& state_of) {
    Means& start = starts.emplace_back(size(), -1);
    for (std::size_t unit = 0; unit < unit_count(); ++unit) start[first_spin[unit] + state_of(unit)] = 1;
  };
  std::size_t most_states = 0;
  for (std::size_t unit = 0; unit < unit_count(); ++unit)
    most_states = std::max(most_states, states_of(unit));
  for (std::size_t state = 0; state < most_states; ++state)
    add_start([&](std::size_t unit) { return state % states_of(unit); });

  // Each unit in turn takes its best state. That finds every phase that is not frustrated, however the states
  // are numbered.
  for (std::size_t round = 0; round == 0 || (round < 8 && 2 * starts.size() < count); ++round) {
    const std::vector<std::uint32_t> order = grow_from(random.below(unit_count()), unit_count()).units;
    for (std::size_t first = first_spin[order[0]]; first < first_spin[order[0] + 1]; ++first) {
      Means& start = starts.emplace_back(size(), -1);
      start[first] = 1;
      for (const std::uint32_t unit : std::span(order).subspan(1)) {
        std::vector<double> logs = log_weights(unit, mean_field_heat(1), start);
        for (double& log : logs) log += 1e-6 * random.uniform();
        start[first_spin[unit] + (std::ranges::max_element(logs) - logs.begin())] = 1;
      }
    }
  }
  while (starts.size() < count) add_start([&](std::size_t unit) { return random.below(states_of(unit)); });
  return starts;
}

std::vector<bool> StateSystem::cluster_around(std::size_t seed_spin, RandomStream& random) const {
  const double most = std::pow(0.9 * static_cast<double>(unit_count()), std::sqrt(random.uniform()));
  const Growth growth =
      grow_from(unit_of[seed_spin], std::max<std::size_t>(1, static_cast<std::size_t>(most)));
  std::vector<bool> inside(size());
  for (const std::uint32_t unit : std::span(growth.units).first(growth.tightest))
    std::fill(inside.begin() + first_spin[unit], inside.begin() + first_spin[unit + 1], true);
  return inside;
}

}  // namespace bmc::gibbs
