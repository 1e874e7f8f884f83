// Tabu search (Glover): always the best flip, except that a spin may not soon flip back. It crosses the walls
// of penalty terms, which an anneal cannot do at the temperatures that tell the valleys between them apart.
#pragma once

#include "runtime/solve/optimise/ising.hpp"
#include "runtime/support/random.hpp"

namespace bmc::optimise {

class Tabu {
 public:
  explicit Tabu(const Ising& network);

  [[nodiscard]] double flip_work() const;

  // Makes that many flips, after each of which the spin rests for up to twice `tenure`. Leaves the best state
  // met.
  void search(Spins& state, std::size_t flips, std::size_t tenure, RandomStream& random) const;

  static constexpr std::size_t kPadding = 16;  // rows are whole vectors

  const Ising& ising;
  std::size_t padded;
  double scale = 0;           // which keeps the weights in the range of single precision
  std::vector<float> matrix;  // of the weights, if they are dense
};

}  // namespace bmc::optimise
