// Fits drafts to the data and looks at what they miss, without compiling anything.
#pragma once

#include <cmath>

#include "compiler/search/draft.hpp"
#include "compiler/search/problem.hpp"

namespace bmc::search {

struct Rows;

// In the lane engine's row costs: an optimiser's iteration for one parameter, setting up a fit for one, one
// lookup of the planner's, and judging one pair of slots.
inline constexpr double kWorkOfIteration = 200;
inline constexpr double kWorkOfSetUp = 2000;
inline constexpr double kWorkOfLookup = 50;
inline constexpr double kWorkOfPair = 600;

// What one pair of units is worth, in training loss.
struct Prospect {
  Pair pair;
  double worth = 0;  // lost without its edge, or gained with one; less the price of its extra weights
};

struct Prospects {
  std::vector<Prospect> present;  // each from most worth to least
  std::vector<Prospect> absent;   // of those that are worth anything
};

// One move's, since it counts the work done. Its calls are collective, and need a draft's order up to date.
struct Workbench {
  // Also brings the draft's means up to date. Once the work has run out, it takes only the least iterations.
  void fit(Draft& draft, std::size_t most_iterations, std::size_t least_iterations = 1);
  void validate(Draft& draft);
  Prospects assess(const Draft& draft, bool with_gaps);

  [[nodiscard]] bool must_stop() const { return sum_over(*ranks, problem.must_stop() ? 1 : 0) > 0; }

  const Problem& problem;
  const Rows& fitted;
  const Rows& judged;
  const Ranks* ranks;
  double work = 0;  // in the lane engine's row costs
  double most_work = HUGE_VAL;
};

}  // namespace bmc::search
