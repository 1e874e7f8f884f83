#include "runtime/gibbs/population.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace bmc::gibbs {

Population::Population(const SpinSystem& system, std::size_t chains, std::uint64_t seed)
    : system_(system),
      chains_(chains),
      words_((chains + kChainsInWord - 1) / kChainsInWord),
      seed_(seed),
      random_(seed),
      states_(words_ * system.size()),
      exponents_(words_ * kChainsInWord, system.exponent_all_off),
      log_z_(static_cast<double>(system.size()) * std::numbers::ln2) {
  sweep(1);
}

double Population::next_beta(double spread) const {
  const std::span live = std::span(exponents_).first(chains_);
  const auto count = static_cast<double>(chains_);
  const double mean = std::reduce(live.begin(), live.end()) / count;
  double variance = 0;
  for (const double exponent : live) variance += (exponent - mean) * (exponent - mean) / count;
  const double step = spread / std::sqrt(variance);
  // A population that has not yet met a better mode looks settled, so beta never leaps.
  const double longest =
      beta_ == 0 ? spread / 2 : std::max(spread * beta_, std::min(spread / 2, 1 / system_.magnitude));
  return std::min(1.0, beta_ + std::min(step, longest));
}

// Exponents drift as sweeps add to them in single precision. Once it is cold, the drift would outweigh real
// differences between chains.
void Population::recompute_exponents() {
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    double exponent = 0;
    for (std::size_t spin = 0; spin < system_.size(); ++spin)
      exponent += is_on(chain, spin) ? system_.fields[spin] : -system_.fields[spin];
    for (const Bond& bond : system_.bonds)
      exponent += is_on(chain, bond.a) == is_on(chain, bond.b) ? bond.weight : -bond.weight;
    exponents_[chain] = exponent;
  }
}

void Population::cool_to(double beta, bool resample) {
  if (resample && beta * system_.largest_at_spin > next_recomputation_) {
    recompute_exponents();
    next_recomputation_ = 8 * beta * system_.largest_at_spin;
  }
  if (resample) resample_by(beta - beta_);
  beta_ = beta;
}

// Systematic resampling. Survivors stay where they are, and their extra copies replace the dropped chains.
void Population::resample_by(double step) {
  const double best =
      *std::max_element(exponents_.begin(), exponents_.begin() + static_cast<std::ptrdiff_t>(chains_));
  std::vector<double> cumulative(chains_);
  double total = 0;
  for (std::size_t chain = 0; chain < chains_; ++chain)
    cumulative[chain] = total += std::exp(step * (exponents_[chain] - best));
  const auto count = static_cast<double>(chains_);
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
  for (std::size_t index = 0; index < extra.size(); ++index) copy_chain(extra[index], dropped[index]);
}

void Population::copy_chain(std::size_t from, std::size_t to) {
  const Word* source = &states_[(from / kChainsInWord) * system_.size()];
  Word* target = &states_[(to / kChainsInWord) * system_.size()];
  const Word bit = Word{1} << (to % kChainsInWord);
  const auto turn = static_cast<int>((to - from) % kChainsInWord);
  for (std::size_t spin = 0, size = system_.size(); spin < size; ++spin)
    target[spin] ^= (target[spin] ^ std::rotl(source[spin], turn)) & bit;
  exponents_[to] = exponents_[from];
}

void Population::sweep(std::size_t times) {
  for (std::size_t word = 0; word < words_; ++word) {
    for (std::size_t time = 0; time < times; ++time) {
      gibbs::sweep(system_, beta_, &states_[word * system_.size()], &exponents_[word * kChainsInWord], seed_,
                   streams_used_++);
    }
  }
}

void Population::add_moments(std::span<double> moments, double share) const {
  share /= static_cast<double>(chains_);
  for (std::size_t word = 0; word < words_; ++word) {
    const Word* states = &states_[word * system_.size()];
    const auto live = static_cast<int>(std::min(kChainsInWord, chains_ - (word * kChainsInWord)));
    const auto sum = [&](Word plus) {
      return share * ((2 * std::popcount(plus << (kChainsInWord - live))) - live);
    };
    std::size_t index = 0;
    for (; index < system_.size(); ++index) moments[index] += sum(states[index]);
    for (const Bond& bond : system_.bonds) moments[index++] += sum(~(states[bond.a] ^ states[bond.b]));
  }
}

}  // namespace bmc::gibbs
