// Likeliest states and draws with one row in each vector lane, where each row has its own terms.
#pragma once

#include "runtime/solve/reference/lane_passes.hpp"

namespace bmc {

inline constexpr std::uint32_t kWidestLaneTable = 15;

inline constexpr std::size_t kPassRows = 2 * kMostLanes;

// Row-major arrays for an untied network.
struct StateRows {
  std::size_t count;
  const double* terms;
  double temperature;
  const std::uint64_t* seeds;  // of each row's draw; null for the likeliest states
  bool has_clamps;
  double* states;  // for each unit. In: any clamp, or NaN. Out: its value, or all NaN if out of range
};

void find_states_in_lanes(const Network& untied, const LaneProgram& program, const StateRows& rows,
                          std::vector<double>& scratch);

}  // namespace bmc
