// Fits drafts to the data and looks at what they miss, without compiling anything.
#pragma once

#include "compiler/search/draft.hpp"
#include "compiler/search/problem.hpp"

namespace bmc::search {

// In the engine's row costs: an optimiser's iteration for one parameter, and one lookup of the planner's.
inline constexpr double kWorkOfIteration = 400;
inline constexpr double kWorkOfLookup = 50;

// What one pair of units is worth, in training loss.
struct Prospect {
  Pair pair;
  double worth = 0;  // lost without its edge, or gained with one; less the price of its extra weights
};

struct Prospects {
  std::vector<Prospect> present;  // each from most worth to least
  std::vector<Prospect> absent;
};

// One thread's, since it counts the work done.
class Workbench {
 public:
  explicit Workbench(const Problem& given) : problem(given) {}

  // The draft's order must be up to date.
  void fit(Draft& draft, std::size_t most_iterations);
  void validate(Draft& draft);

  // Also brings the draft's means up to date.
  Prospects assess(Draft& draft);

  // Of all pairs of outputs, from most to least, for a draft with no edges.
  std::vector<Prospect> mutual_informations(const Draft& draft);

  const Problem& problem;
  double work = 0;  // in the engine's row costs
};

}  // namespace bmc::search
