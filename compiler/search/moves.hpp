// Ways to change a draft. Each leaves it fitted, and within the bound.
#pragma once

#include "compiler/search/skeleton.hpp"
#include "compiler/search/workbench.hpp"
#include "runtime/support/random.hpp"

namespace bmc::search {

enum class Move : std::uint8_t {
  Grow,      // adds the edges that are worth their price, and drops those that are not
  Overgrow,  // adds some edges past the bound, and prunes back
  Thin,      // drops the weakest edges, and grows again
  Rewire,    // drops all edges of a few units, and grows again
  Hub,       // a hidden unit that joins every visible one, pruned back
  Split,     // twice the states for the hidden unit with the most weights, pruned back
  Twins,     // hidden units that start as copies of others, pruned back
  Bags,      // hidden units, each over units that the order already treats together
};

struct Limits {
  Bound bound{};
  std::size_t hidden = 0;
  std::size_t hidden_states = 2;
  double price = 0;  // of one term, in training loss
};

class Mover {
 public:
  Mover(const Workbench& workbench, Draft start, Limits limits, std::uint64_t seed)
      : bench(workbench), draft(std::move(start)), limits_(limits), random_(seed) {}

  // The tree of greatest mutual information, by Chow and Liu.
  void plant_tree();

  // These return false if the move was not possible.
  bool make(Move move);
  bool merge(UnitId hidden);     // hands its edges to its closest neighbour
  bool dissolve(UnitId hidden);  // drops it, and grows edges instead
  bool trim(std::size_t count);  // drops so many of the weakest edges

  Workbench bench;
  Draft draft;

 private:
  static constexpr std::size_t kQuickFit = 20;  // iterations
  static constexpr std::size_t kFullFit = 60;
  static constexpr std::size_t kRounds = 3;  // of growing
  static constexpr int kMostSlack = 2;

  // `slack` is how many steps the draft may be past the bound.
  bool fit(int slack, std::size_t iterations);
  bool prune(const Prospects& prospects);
  void grow(int slack, std::size_t rounds);
  void overgrow();
  void drop_weakest(std::size_t count);
  bool squeeze();
  bool finish(std::size_t rounds);
  bool add_hidden(Move move);
  bool split_states();
  void attach_as_twin(UnitId hidden, UnitId unit, const std::vector<UnitId>& around);
  void attach_randomly(UnitId hidden, std::vector<UnitId> units);
  [[nodiscard]] Numbers random_weights(UnitId unit, std::size_t count, double size);
  [[nodiscard]] std::vector<UnitId> some_units(std::size_t most);

  Limits limits_;
  RandomStream random_;
};

}  // namespace bmc::search
