// Looks for modes by mean field and by the optimiser, independently of any anneal.
#pragma once

#include <cmath>

#include "runtime/solve/sample/population.hpp"

namespace bmc::gibbs {

// A place where a mode may be.
struct Lead {
  Means means;
  double bound = 0;
  double log_mass = 0;      // a guess
  std::vector<bool> moved;  // if it is a known mode with only these spins changed; otherwise empty
};

class ModeSearch {
 public:
  // Climbs from a few of the annealed chains, from the given starts, and from about `count` others.
  ModeSearch(const System& system, const Population& annealed, std::span<const Means> starts,
             std::size_t count, std::uint64_t seed);

  // Likeliest first.
  [[nodiscard]] std::vector<Lead> leads() const;

  // Takes chains of a population, gives one cluster of each the values of another peak or of its own mirror
  // image, and climbs from there. That finds modes which differ in one part of the network. Likeliest first.
  std::vector<Lead> leads_near(const Population& population, std::size_t count);

  [[nodiscard]] double bound() const { return bound_; }  // on log Z, from below

  // Whether independent starts keep finding the same few high peaks, given the share of peaks that are no
  // modes of their own.
  [[nodiscard]] bool is_thorough(double spurious) const;

 private:
  const System& system_;
  RandomStream random_;
  std::vector<Peak> peaks_;
  std::vector<Peak> optimised_;  // other high ones, which are no sign that the search is thorough
  std::vector<Means> known_;     // peaks at the modes that have populations
  double bound_;
  double lone_bound_ = -HUGE_VAL;  // at a peak that the optimiser finds again and again, far above all others
  double largest_shortfall_ = 0;   // of the bound, at a mode whose weight is known
};

}  // namespace bmc::gibbs
