#include "runtime/solve/sample/population.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/solve/sample/sweep.hpp"

namespace bmc::gibbs {
namespace {

Spread spread_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  Spread spread{std::reduce(values.begin(), values.end()) / count};
  for (const double value : values) spread.variance += (value - spread.mean) * (value - spread.mean) / count;
  return spread;
}

}  // namespace

Population::Population(const System& system, std::size_t chains, std::uint64_t seed, const Independent& start)
    : system_(system),
      chains_(chains),
      words_((chains + kChainsInWord - 1) / kChainsInWord),
      seed_(seed),
      random_(seed),
      fading_fields_(start.fields),
      states_(words_ * system.size()),
      exponents_(words_ * kChainsInWord, system.exponent_all_off),
      log_z_(system.log_states + start.log_mean) {
  sweep(1);
}

Population::Population(const System& system, const Moves& moves, std::size_t chains, std::uint64_t seed)
    : Population(system, chains, seed) {
  if (moves) moves_ = &moves;
}

Population Population::pooled(std::span<const Population> parts, std::span<const std::vector<bool>> counts) {
  Population pool = parts[0];
  std::vector<double> weights;  // of one chain in each part
  double largest = -HUGE_VAL;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (std::ranges::count(counts[part], true) > 0) largest = std::max(largest, parts[part].log_z_);
  }
  double total = 0;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    weights.push_back(std::exp(std::min(0.0, parts[part].log_z_ - largest)) /
                      static_cast<double>(parts[part].chains_));
    total += weights[part] * static_cast<double>(std::ranges::count(counts[part], true));
  }
  pool.log_z_ = largest + std::log(total);
  double position = pool.random_.uniform();
  std::size_t placed = 0;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (std::size_t chain = 0; chain < parts[part].chains_; ++chain) {
      if (counts[part][chain]) position += weights[part] / total * static_cast<double>(pool.chains_);
      while (placed < std::min(pool.chains_, static_cast<std::size_t>(position)))
        pool.copy_chain(parts[part], chain, placed++);
    }
  }
  return pool;
}

Population Population::side_by_side(const System& whole, const Moves& moves, std::span<const Part> parts,
                                    std::span<const Population> populations, std::uint64_t seed) {
  Population all(whole, moves, populations[0].chains_, seed);
  all.heat_ = {1, whole.barrier(1, 1)};
  all.log_z_ = 0;
  std::ranges::fill(all.states_, 0);
  std::ranges::fill(all.exponents_, 0);
  std::vector<std::size_t> order(all.chains_);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    all.log_z_ += populations[part].log_z_;
    // Shuffled, since a pooled population is sorted by mode.
    for (std::size_t chain = 0; chain < all.chains_; ++chain) {
      std::swap(order[chain], order[chain + all.random_.below(all.chains_ - chain)]);
      all.exponents_[chain] += populations[part].exponents_[order[chain]];
      Word* states = &all.states_[(chain / kChainsInWord) * whole.size()];
      for (std::size_t spin = 0; spin < parts[part].spins.size(); ++spin)
        states[parts[part].spins[spin]] |= static_cast<Word>(populations[part].is_on(order[chain], spin))
                                           << (chain % kChainsInWord);
    }
  }
  return all;
}

Spread Population::exponents() const {
  return spread_of(std::span(exponents_).first(chains_));
}

Means Population::state(std::size_t chain) const {
  Means spins(system_.size());
  for (std::size_t spin = 0; spin < spins.size(); ++spin) spins[spin] = is_on(chain, spin) ? 1 : -1;
  return spins;
}

std::vector<double> Population::violations() const {
  std::vector<double> counts(words_ * kChainsInWord);
  for (std::size_t word = 0; word < words_ && system_.forbids; ++word)
    system_.count_violations(&states_[word * system_.size()], &counts[word * kChainsInWord]);
  counts.resize(chains_);
  return counts;
}

std::vector<double> Population::field_terms(std::span<const float> fields) const {
  std::vector<double> sums(words_ * kChainsInWord);
  for (std::size_t word = 0; word < words_ && !fields.empty(); ++word)
    add_field_terms(fields, &states_[word * system_.size()], &sums[word * kChainsInWord]);
  sums.resize(chains_);
  return sums;
}

std::vector<double> Population::log_probabilities(const Independent& distribution) const {
  std::vector<double> logs = field_terms(distribution.fields);
  for (double& log : logs) log -= distribution.log_mean;
  return logs;
}

// By beta.
std::vector<double> Population::log_weight_slopes() const {
  std::vector<double> slopes = field_terms(fading_fields_);
  for (std::size_t chain = 0; chain < chains_; ++chain) slopes[chain] = exponents_[chain] - slopes[chain];
  return slopes;
}

// At most 1, and such that the logarithms of the weights spread by about `spread`.
double Population::next_beta(double spread) const {
  constexpr double kNearEnough = 1e-9;
  std::vector<double> live = log_weight_slopes();
  const auto count = static_cast<double>(chains_);
  const double beta = heat_.beta;
  double farthest = 1;
  if (system_.forbids && 1 - beta < kNearEnough) return 1;
  if (system_.forbids) {
    const double nudge = (1 - beta) / 100;
    const double rise = (system_.barrier(beta + nudge, beta + nudge) - heat_.barrier) / nudge;
    const std::vector<double> counts = violations();
    for (std::size_t chain = 0; chain < chains_; ++chain) live[chain] -= rise * counts[chain];
    // Chains that all violate alike show no spread, but none would survive the last step.
    if (std::reduce(counts.begin(), counts.end()) > count / 8) farthest = beta + (spread * (1 - beta));
  }
  const double step = spread / std::sqrt(spread_of(live).variance);
  // A population that has not yet met a better mode looks settled, so beta never leaps.
  const double longest =
      beta == 0 ? spread / 2 : std::max(spread * beta, std::min(spread / 2, 1 / system_.magnitude));
  return std::min(farthest, beta + std::min(step, longest));
}

// Exponents drift as sweeps add to them in single precision. Once it is cold, the drift would outweigh real
// differences between chains.
void Population::recompute_exponents() {
  for (std::size_t word = 0; word < words_; ++word)
    system_.compute_exponents(states_.data() + (word * system_.size()), &exponents_[word * kChainsInWord]);
}

void Population::cool_to(double beta, bool resample, std::optional<double> progress) {
  if (resample && beta * system_.largest_at_spin > next_recomputation_) {
    recompute_exponents();
    next_recomputation_ = 8 * beta * system_.largest_at_spin;
  }
  const Heat next{beta, system_.barrier(beta, progress.value_or(beta))};
  if (resample) resample_for(next);
  heat_ = next;
}

std::vector<double> Population::cool_adaptively(Pace pace, const Job& job) {
  std::vector<double> betas;
  while (heat_.beta < 1) {
    betas.push_back(next_beta(pace.spread));
    cool_through({&betas.back(), 1}, pace.sweeps, job);
  }
  return betas;
}

void Population::cool_through(std::span<const double> betas, std::size_t sweeps, const Job& job,
                              bool resample) {
  for (const double beta : betas) {
    job.throw_if_cancelled();
    cool_to(beta, resample);
    sweep(sweeps);
  }
}

// Systematic resampling. Survivors stay where they are, and their extra copies replace the dropped chains.
void Population::resample_for(Heat next) {
  std::vector<double> cumulative = log_weight_slopes();
  double step = next.beta - heat_.beta;
  if (system_.forbids) {
    const std::vector<double> counts = violations();
    const double rise = std::isinf(next.barrier) ? HUGE_VAL : next.barrier - heat_.barrier;
    for (std::size_t chain = 0; chain < chains_; ++chain)
      cumulative[chain] = (step * cumulative[chain]) - (counts[chain] > 0 ? rise * counts[chain] : 0);
    step = 1;
  }
  const double best = std::ranges::max(cumulative);
  if (best == -HUGE_VAL) {
    log_z_ = best;
    return;
  }
  double total = 0;
  double squares = 0;
  for (double& entry : cumulative) {
    const double weight = std::exp(step * (entry - best));
    squares += weight * weight;
    entry = total += weight;
  }
  const auto count = static_cast<double>(chains_);
  log_z_variance_ += std::max(0.0, (squares / total / total) - (1 / count));
  log_z_ += (step * best) + std::log(total / count);

  std::vector<std::size_t> dropped;
  std::vector<std::size_t> extra;
  const double offset = random_.uniform();
  std::size_t placed = 0;
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    const std::size_t reached =
        std::min(chains_, static_cast<std::size_t>((cumulative[chain] / total * count) + offset));
    if (reached == placed) dropped.push_back(chain);
    if (reached > placed) extra.insert(extra.end(), reached - placed - 1, chain);
    placed = reached;
  }
  for (std::size_t index = 0; index < extra.size(); ++index) copy_chain(*this, extra[index], dropped[index]);
}

void Population::copy_chain(const Population& source, std::size_t from, std::size_t to) {
  const Word* origin = &source.states_[(from / kChainsInWord) * system_.size()];
  Word* target = &states_[(to / kChainsInWord) * system_.size()];
  const Word bit = Word{1} << (to % kChainsInWord);
  const auto turn = static_cast<int>((to - from) % kChainsInWord);
  for (std::size_t spin = 0, size = system_.size(); spin < size; ++spin)
    target[spin] ^= (target[spin] ^ std::rotl(origin[spin], turn)) & bit;
  exponents_[to] = source.exponents_[from];
}

void Population::sweep(std::size_t times) {
  for (std::size_t word = 0; word < words_; ++word, streams_used_ += times) {
    Word* states = states_.data() + (word * system_.size());
    double* exponents = &exponents_[word * kChainsInWord];
    const std::size_t at_once = moves_ == nullptr ? times : 1;
    for (std::size_t time = 0; time < times; time += at_once) {
      const Sweeps sweeps{heat_,   fading_fields_,         seed_, streams_used_ + time,
                          at_once, time + at_once == times};
      if (const std::uint64_t made = sweeps_made_ + time; moves_ != nullptr && made % 2 == 1) {
        (*moves_)(sweeps, made / 2, states, exponents);
      } else {
        system_.sweep(sweeps, states, exponents);
      }
    }
  }
  sweeps_made_ += times;
}

void Population::sweep(std::size_t times, const Job& job) {
  for (std::size_t time = 0; time < times; ++time) {
    job.throw_if_cancelled();
    sweep(1);
  }
}

std::vector<double> Population::measure_moments(std::size_t sweeps) {
  std::vector<std::uint32_t> counts(system_.size() + system_.joint_terms);
  for (std::size_t time = 0; time < sweeps; ++time) {
    sweep(1);
    for (std::size_t word = 0; word < words_; ++word) {
      const std::size_t idle = kChainsInWord - std::min(kChainsInWord, chains_ - (word * kChainsInWord));
      system_.count_moments(states_.data() + (word * system_.size()), ~Word{0} >> idle, counts.data());
    }
  }
  return system_.moments_of(counts, static_cast<double>(sweeps * chains_));
}

Means Population::measure_means(std::size_t sweeps) {
  const std::vector<double> moments = measure_moments(sweeps);
  return {moments.begin(), moments.begin() + static_cast<std::ptrdiff_t>(system_.size())};
}

}  // namespace bmc::gibbs
