// Table elimination with one row in each vector lane, interpreted from index tables.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/graph/plan.hpp"

namespace bmc {

// A unit has a 0/1 slot for each of its states but the first, and a real input has one. These are where each
// unit's start, and last their number.
std::vector<UnitId> slot_starts(const Network& network);

// What does not depend on the parameters. Terms are the edges between slots and then a bias for each slot.
struct LaneProgram {
  // `slots` has a unit for each slot, and the plan is of the units. With no `starts`, each unit is one slot.
  LaneProgram(const Network& slots, const Adjacency& adjacency, Plan order, std::vector<UnitId> starts = {});

  struct Child {
    std::size_t table;
    std::vector<std::uint32_t> entries;  // for each state of the parent's neighbours, the child's with it off
    std::uint32_t step;
  };

  Plan plan;
  std::vector<std::size_t> tables{0};  // where each step's entries start
  std::vector<std::size_t> joints{0};  // and its joint states
  std::size_t most_joint_states = 2;
  bool is_two_state = true;        // every step
  std::vector<UnitId> first_slot;  // of each unit, and last their number
  std::vector<std::vector<Child>> children;
  // For each step, slot of a neighbour, and slot of its own; kNone if there is none.
  std::vector<std::vector<std::uint32_t>> arm_edges;
  // For each slot. A clamped one has only earlier ones.
  std::vector<std::vector<Adjacency::Link>> clamped_links;
  std::vector<UnitId> clamped;  // slots
  std::size_t edge_count;
};

inline constexpr std::size_t kMostLanes = 8;

// Every array but the first two holds one vector for each entry.
struct LaneBlock {
  const double* terms;  // divided by T
  const double*
      factors;  // for each table entry and own slot: e to the sum of its weights to slots that are on
  const double* weights;  // of the rows
  double* values;         // for each slot. In: its clamp, or NaN. Out: its mean
  double* tables;         // one for each joint state
  double* scales;         // for each step, by which its result is at most 1
  double* joint;          // scratch, for the joint states of the largest step
  double* log_z;
  double* moments;  // for each term, added to by the rows' weights
};

std::size_t lane_count();

// Finds log Z. Returns false if a number left the range where it keeps its digits.
bool sum_over_lanes(const LaneProgram& program, const LaneBlock& block);

// After that, finds the means and adds the moments.
void recover_lanes(const LaneProgram& program, const LaneBlock& block);

}  // namespace bmc
