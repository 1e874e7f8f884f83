// Ways to change a draft. Each leaves it fitted, and within the width.
#pragma once

#include <cmath>

#include "compiler/search/skeleton.hpp"
#include "compiler/search/workbench.hpp"
#include "runtime/support/random.hpp"

namespace bmc::search {

enum class Move : std::uint8_t {
  Grow,      // adds the edges that are worth their price, and drops those that are not
  Overgrow,  // grows one wider, and prunes back
  Thin,      // drops the weakest edges, and grows again
  Rewire,    // drops all edges of a few units, and grows again
  Hub,       // a hidden unit that joins every unit, pruned back
  Twins,     // hidden units that start as copies of others, pruned back
  Bags,      // hidden units, each over units that the order already treats together
};

struct Limits {
  std::uint32_t width = 0;
  std::size_t hidden = 0;
  double price = 0;  // of one term, in training loss

  // Joint states double with each step of width, from these at width 0. Any one unit's are always allowed.
  double states_at_no_width = 1;
  double most_states = 2;

  [[nodiscard]] Bound at(std::uint32_t any_width) const {
    return {any_width, std::max(most_states, std::ldexp(states_at_no_width, static_cast<int>(any_width)))};
  }
};

class Mover {
 public:
  Mover(const Problem& problem, Draft start, Limits limits, std::uint64_t seed)
      : bench(problem), draft(std::move(start)), limits_(limits), random_(seed) {}

  // The tree of greatest mutual information, by Chow and Liu.
  void plant_tree();

  // Returns false if the move was not possible.
  bool make(Move move);

  // Hands a hidden unit's edges to its closest neighbour. Returns false if no order for the result is found.
  bool merge(UnitId hidden);

  Workbench bench;
  Draft draft;

 private:
  bool fit(std::uint32_t width, std::size_t iterations);
  void grow(std::uint32_t width, std::size_t rounds);
  void squeeze();
  void finish(std::size_t rounds);
  bool add_hidden(Move move);
  void attach_as_twin(UnitId hidden, UnitId unit, const std::vector<UnitId>& around);
  void attach_randomly(UnitId hidden, const std::vector<UnitId>& units);
  [[nodiscard]] std::vector<UnitId> some_units(std::size_t most);

  Limits limits_;
  RandomStream random_;
};

}  // namespace bmc::search
