#include "runtime/solve/optimise/annealer.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/solve/optimise/blocks.hpp"
#include "runtime/support/quick_random.hpp"

namespace bmc::optimise {
namespace {

std::vector<std::size_t> ranking(std::span<const double> energies) {
  std::vector<std::size_t> lanes(energies.size());
  std::iota(lanes.begin(), lanes.end(), 0);
  std::ranges::sort(lanes, {}, [&](std::size_t lane) { return std::pair(energies[lane], lane); });
  return lanes;
}

void copy_best_quarter_over_worst(Words& words, std::span<const std::size_t> ranked) {
  for (std::size_t rank = 0; rank < ranked.size() / 4; ++rank) {
    const std::size_t from = ranked[rank];
    const std::size_t to = ranked[ranked.size() - 1 - rank];
    for (std::uint64_t& word : words) word ^= (((word >> from) ^ (word >> to)) & 1U) << to;
  }
}

}  // namespace

Words random_words(std::size_t size, RandomStream& random) {
  Words words(size);
  std::uint64_t bits = first_bits(random);
  for (std::uint64_t& word : words) {
    const std::uint64_t low = next_bits(bits) >> 32U;
    bits = next_bits(next_bits(bits));
    word = (bits >> 32U << 32U) | low;
  }
  return words;
}

Annealer::Annealer(const Ising& ising)
    : ising_(ising), range_(freezing_range(ising)), replicas_(ising, range_.cold / 20) {}

std::vector<double> Annealer::sweep(Words& words, double temperature, std::size_t sweeps,
                                    Walker& walker) const {
  constexpr std::size_t kExtraSweeps = 3;  // what a call costs, beside filling its thresholds
  constexpr double kThresholdWork = 3000;
  const auto most = std::max(2 * kExtraSweeps, static_cast<std::size_t>(kWorkBetweenPolls / work_of(1)));
  for (;; sweeps -= most) {
    std::vector<double> energies = replicas_.sweep(words, temperature, std::min(sweeps, most), walker.random);
    walker.work += work_of(std::min(sweeps, most) + kExtraSweeps) + kThresholdWork;
    if (sweeps <= most || walker.runner.must_stop()) return energies;
  }
}

Annealer::Ranking Annealer::anneal(Words& words, std::size_t sweeps, bool selects, Walker& walker) const {
  // Later anneals are longer, and do best up to twice as cold. Selection at high temperatures only costs
  // variety.
  const auto varied = [&](double temperature) {
    return walker.work == 0 ? temperature : temperature * std::exp2(walker.random.uniform() - 1);
  };
  const double hot = varied(range_.hot) * (selects ? 1 : 2);
  const double cold = varied(range_.cold);
  for (std::size_t stage = 0; stage < kStages && !walker.runner.must_stop(); ++stage) {
    const double temperature = hot * std::pow(cold / hot, static_cast<double>(stage) / (kStages - 1));
    const std::vector<double> energies = sweep(words, temperature, sweeps / kStages, walker);
    if (!selects) continue;
    const Ranking ranked = ranking(energies);
    if (walker.runner.is_on_target(energies[ranked[0]])) {
      const Spins state = state_in(words, ranked[0]);
      walker.runner.offer(state, ising_.energy(state));
    }
    copy_best_quarter_over_worst(words, ranked);
  }
  return ranking(sweep(words, 0, 3, walker));
}

Spins Annealer::select(std::size_t sweeps, Walker& walker) const {
  Words words = random_words(ising_.size(), walker.random);
  const Ranking ranked = anneal(words, sweeps, true, walker);
  return state_in(words, ranked[0]);
}

Spins Annealer::recombine(std::size_t sweeps, Walker& walker) const {
  Words words = random_words(ising_.size(), walker.random);
  const Ranking ranked = anneal(words, sweeps, false, walker);
  Spins state = state_in(words, ranked[0]);
  for (std::size_t first = 1; first < ranked.size() && !walker.runner.must_stop(); first += kGroup) {
    std::uint64_t lanes = 0;
    for (std::size_t rank = first; rank < std::min(first + kGroup, ranked.size()); ++rank)
      lanes |= lane_bit(ranked[rank]);
    walker.work += optimise::recombine(ising_, state, words, lanes, walker.random);
  }
  return state;
}

}  // namespace bmc::optimise
