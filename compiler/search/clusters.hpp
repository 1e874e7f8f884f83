// Hidden units that are joined to each other, or one alone. If they touch few visible units, the complete
// rows show only few states of those, and each of these needs summing out only once.
#pragma once

#include "compiler/search/draft.hpp"
#include "compiler/search/rows.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc::search {

struct Cluster {
  std::vector<UnitId> border;  // the visible neighbours. Both lists ascend
  std::vector<UnitId> hidden;
  double border_states = 1;  // infinite with a real input
};

std::vector<Cluster> clusters_of(const Draft& draft);

class SmallCluster {
 public:
  static constexpr double kMostBorderStates = 1 << 14;

  SmallCluster(Cluster units, const Draft& draft, const Network& whole, const Rows& rows);

  // Adds the cluster's part of the clamped phase.
  void add_to(Sum& sum, const double* params) const;

  // Of its slots in each complete row, which go to their places among the moments of the hidden units.
  void write_means(const double* params, std::span<const UnitId> first_moment, Products& means) const;

  [[nodiscard]] double work_done() const { return engine_.work_done(); }

 private:
  [[nodiscard]] bmc_call call_with(const double* params) const;

  Cluster units_;
  Network network_;  // of just those units, but with the parameters of the whole
  LaneEngine engine_;
  Workspace workspace_;
  std::vector<std::uint16_t> pattern_of_row_;
  std::vector<double> patterns_;
  std::vector<double> weights_;
};

}  // namespace bmc::search
