// The likeliest values of some outputs together, with hidden units summed out. This is hard even where sums
// are easy, so there are two branch-and-bound searches. Both go depth first, and so need little memory.
//
// `state` has a value for each unit, NaN where it is free. A search fills in the outputs of one part and
// returns true, or gives up at its limit and changes nothing.
#pragma once

#include <span>
#include <vector>

#include "runtime/graph/plan.hpp"
#include "runtime/solve/engine.hpp"
#include "runtime/solve/sample/runs.hpp"

namespace bmc::learn {

// Free units that nothing joins to any other free unit.
struct Part {
  std::vector<UnitId> outputs;
  std::vector<UnitId> hidden;
};

// The connected parts among the units that `members` marks.
std::vector<Part> connected_parts(const Network& network, const Adjacency& adjacency,
                                  std::vector<bool> members);

// Decides one output at a time, and bounds a branch by its total probability. It is quick where few states
// hold most of that. Each step is one row for the engine.
bool search_outputs(const Engine& engine, const Workspace& workspace, const Network& network,
                    const Part& part, std::span<double> state, const Effort& effort, double most_steps);

// For an Ising network. Divides the range of the fields that the outputs put on the hidden units. It is quick
// where those are few, however many the outputs. `among_outputs` is a plan in which only the part's outputs
// are free. `most_work` is in about nanoseconds.
bool search_fields(const Network& network, const Adjacency& adjacency, const Plan& among_outputs,
                   const Part& part, std::span<double> state, const Effort& effort, double most_work);

// Log probabilities this close count as a tie.
inline constexpr double kTie = 1e-10;

}  // namespace bmc::learn
