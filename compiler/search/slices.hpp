// The free phase of a draft with no inputs. It has one row, so the states of some units are dealt out to the
// vector lanes and the threads instead.
#pragma once

#include "compiler/search/draft.hpp"
#include "compiler/search/tasks.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc::search {

class Slices {
 public:
  Slices(const Draft& draft, const Network& network);

  // log Z.
  [[nodiscard]] Sum sum(const double* params, bool with_gradient, const Ranks& ranks) const;
  [[nodiscard]] double work_done() const { return engine_.work_done(); }

 private:
  std::vector<UnitId> units_;  // ascending
  Network network_;            // with those as its only outputs
  LaneEngine engine_;
  std::vector<double> states_;  // a row for each slice
  std::size_t count_ = 1;
  Pool<Workspace> workspaces_;
};

}  // namespace bmc::search
