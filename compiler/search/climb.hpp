// Chooses the moves: first while the bound rises to its limit, and then at random.
#pragma once

#include "compiler/search/search.hpp"
#include "compiler/search/workbench.hpp"

namespace bmc::search {

// The planner has the last word on the limits that were asked for, since `check` and the compiler use it.
bool is_within_limits(const Draft& draft, const SearchOptions& options);

// In the lane engine's row costs.
double most_work(const SearchOptions& options);

// Returns the best draft, and tells `found` of the way there. Collective.
Draft climb(const Workbench& bench, const SearchOptions& options, Found& found);

}  // namespace bmc::search
