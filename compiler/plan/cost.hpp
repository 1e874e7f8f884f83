// What the solvers take in time and memory. Times are for one core, and good to a factor of about two.
#pragma once

#include "compiler/plan/phases.hpp"
#include "compiler/plan/workload.hpp"
#include "runtime/graph/sweep_order.hpp"

namespace bmc::plan {

// Seconds for one row.
double compiled_seconds(const Network& network, const FittedPlan& plan);
double interpreted_seconds(const Slicing& slicing);
double contracted_seconds(const WideTables& tables);  // for states and moments
double swept_seconds(const SweepOrder& order);        // the weights can change this a hundredfold
double planar_seconds(const Network& network, const planar::Layout& layout, const Workload& workload);

// Whether states or moments of so many rows come sooner from compiled contractions than from the interpreter.
bool is_worth_contracting(const Plan& plan, double rows);
ContractionLimits limits_for_states(const Plan& plan, Workload::Asks asks, ContractionLimits limits);

// Seconds for all the workload's passes over so many rows of a phase.
double sampled_seconds(const Phase& phase, double rows, const Workload& workload, const Budget& budget,
                       bool mixes = false);

// At most, for one row of the default search for low energy.
double optimised_seconds(const Network& network, const Budget& budget);

double bytes_to_plan(const Network& network);
double planar_bytes(const planar::Layout& layout, const Workload& workload);  // while doubles will do

// What a budget leaves for workspaces, for chains, and for the tables of a workspace.
double memory_for_workspaces(const Network& network, const Budget& budget);
double memory_for_chains(const Network& network, const Budget& budget);
double memory_for_tables(const Network& network, const Budget& budget);

// Without a tape, the interpreter can sum but not trace a state back.
bool interpreter_fits(const Plan& plan, double memory, bool with_tape);

// What the process holds before it has a network: mostly LLVM.
inline constexpr double kProcessBytes = 1e8;

}  // namespace bmc::plan
