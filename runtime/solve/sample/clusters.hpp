// Cluster moves, after Swendsen and Wang, "Nonuniversal Critical Dynamics in Monte Carlo Simulations". Each
// tie that a chain satisfies holds with the chance 1 - exp(-beta * strength), and each cluster of units that
// such ties join is drawn afresh as one.
#pragma once

#include "runtime/solve/sample/spin_system.hpp"

namespace bmc::gibbs {

class Clusters {
 public:
  // Vertex 0 stands for the fields and never changes. Unit u is the vertex u + 1.
  struct Tie {
    std::uint32_t low;
    std::uint32_t high;
    double strength;   // what the exponent loses if it is broken
    Word opposed = 0;  // all ones if it wants two spins to differ
  };

  Clusters(std::size_t units, std::vector<Tie> all_ties);
  explicit Clusters(const SpinSystem& system);

  void flip_spins(const Sweeps& sweep, Word* states, double* exponents) const;
  // For the units of a Potts model, which have one spin for each of their states. The fields favour one of
  // those.
  void redraw_units(const Sweeps& sweep, std::size_t states_of_unit, std::size_t favoured,
                    Word* states) const;

  std::size_t vertices;
  std::vector<Tie> ties;         // by their higher vertex
  std::vector<float> strengths;  // divided by `scale`, with zeros to fill a word
  double scale = 0;
};

}  // namespace bmc::gibbs
