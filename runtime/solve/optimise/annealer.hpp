// Anneals of one line of replicas, and the ways of making one good state of them.
#pragma once

#include "runtime/solve/optimise/race.hpp"
#include "runtime/solve/optimise/replicas.hpp"
#include "runtime/solve/optimise/temperatures.hpp"

namespace bmc::optimise {

// What the moves of one search share.
struct Walker {
  Runner& runner;
  RandomStream random;
  double work = 0;
};

Words random_words(std::size_t size, RandomStream& random);

class Annealer {
 public:
  static constexpr std::size_t kStages = 16;  // temperatures in an anneal
  static constexpr std::size_t kGroup = 4;    // states that are recombined with the best at once

  explicit Annealer(const Ising& ising);

  [[nodiscard]] double work_of(std::size_t sweeps) const {
    return static_cast<double>(sweeps) * replicas_.sweep_work();
  }

  // Population annealing, with selection by rank. It is best where valleys differ everywhere. The runner is
  // offered any state on the way that meets its target.
  Spins select(std::size_t sweeps, Walker& walker) const;

  // Independent anneals, recombined. That is best where each gets other regions right, as on a lattice.
  Spins recombine(std::size_t sweeps, Walker& walker) const;

 private:
  using Ranking = std::vector<std::size_t>;  // lanes, best first

  std::vector<double> sweep(Words& words, double temperature, std::size_t sweeps, Walker& walker) const;
  Ranking anneal(Words& words, std::size_t sweeps, bool selects, Walker& walker) const;

  const Ising& ising_;
  Temperatures range_;
  Replicas replicas_;
};

}  // namespace bmc::optimise
