// Table elimination over 0/1 units with one row in each vector lane, interpreted from index tables.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/graph/plan.hpp"

namespace bmc {

// What does not depend on the parameters. Terms are the edges and then a bias for each unit.
struct LaneProgram {
  LaneProgram(const Network& network, const Adjacency& adjacency, Plan order);

  struct Child {
    std::size_t table;
    std::vector<std::uint16_t> entries;  // for each state of the parent's neighbours, the child's with it off
  };

  Plan plan;
  std::vector<std::size_t> tables{0};  // where each step's entries start
  std::vector<std::vector<Child>> children;
  std::vector<std::vector<std::uint32_t>> arm_edges;  // for each step and neighbour; kNone if none
  std::vector<std::vector<Adjacency::Link>>
      clamped_links;  // for each unit. A clamped one has only earlier ones
  std::vector<UnitId> clamped;
  std::size_t edge_count;
};

inline constexpr std::uint32_t kWidestLaneTable = 15;
inline constexpr std::size_t kMostLanes = 8;

// Every array but the first two holds one vector for each entry.
struct LaneBlock {
  const double* terms;    // divided by T
  const double* factors;  // for each table entry: e to the sum of the weights to neighbours that are on
  const double* weights;  // of the rows
  double* values;         // for each unit. In: its clamp, or NaN. Out: its mean
  double* tables;         // two for each entry
  double* joint;          // scratch: two for each entry of the widest table
  double* log_z;
  double* moments;  // for each term, added to by the rows' weights; null if not wanted
};

std::size_t lane_count();

// Returns false if a number left the range where it keeps its digits. It has then added no moments.
bool pass_over_lanes(const LaneProgram& program, const LaneBlock& block);

}  // namespace bmc
