// Fused contractions as words for generated code to run. Records refer to each other by where they start.
//
// A walk lists the offsets, in numbers, at which some tensors meet each state of some indices. It is two
// counts and then that many tuples of offsets, slow and fast; a state's offsets are the sums of one of each.
#pragma once

#include <functional>
#include <map>

#include "compiler/plan/wide_tables.hpp"

namespace bmc::lower {

// One run of a pass, followed by its inputs.
struct ActionWords {
  std::uint32_t back;
  std::uint32_t result;        // places count lines of the arena
  std::uint32_t result_lines;  // of a tile
  std::uint32_t is_last;       // whether the result is the whole sum
  std::uint32_t tasks;
  std::uint32_t tiles_in_task;
  std::uint32_t scratch_lines;
  std::uint32_t first_instruction;
  std::uint32_t instructions_end;
  std::uint32_t inputs;
};

struct InputWords {
  std::uint32_t values;         // or kNone
  std::uint32_t probabilities;  // or kNone
  std::uint32_t lines;
  std::uint32_t copies;
  std::uint32_t overwritten;  // whether each probability is given exactly once
  std::uint32_t tile_walk;
  std::uint32_t factor;  // or kNone. It is the number of arms, the field's slot or kNone, and the arms'
                         // slots, last first
  std::uint32_t
      potential;  // or kNone. It is the number of entries, the first slot, and where their list starts
};

enum class Instruction : std::uint8_t {
  Gather,        // `result` from input `a`
  Contract,      // `result` from `a`, `b` and `c`
  Clear,         // `terms` lines of `result`
  ContractBack,  // shares the probabilities in `result` among the terms, and adds them to their operands'
                 // `back`
  Spread,        // adds those in `result` to `back_a`
  Scatter,       // adds those in `result` to input `a`
};

// How the lanes of a line lie in an input.
enum class LaneOrder : std::uint8_t { Consecutive, Equal, Listed };

// A tile's tensors are lines of the scratch space, or kNone for the action's own result.
struct InstructionWords {
  std::uint32_t kind = 0;
  std::uint32_t result = kNone;
  std::uint32_t walk = 0;  // of the result and one other tensor, or of the result, A, B and C with B slow
  std::uint32_t a = kNone;
  std::uint32_t b = kNone;
  std::uint32_t c = kNone;
  std::uint32_t back_a = kNone;
  std::uint32_t back_b = kNone;
  std::uint32_t back_c = kNone;
  std::uint32_t terms = 1;
  std::uint32_t a_stride = 0;  // between terms
  std::uint32_t b_stride = 0;
  std::uint32_t c_stride = 0;
  std::uint32_t clamp = kNone;  // where a value may fix the summed index
  std::uint32_t lane_order = 0;
  std::uint32_t lanes = 0;  // their offsets
};

struct ContractionProgram {
  std::vector<std::uint32_t> words;
  // Where each action of the schedule starts.
  std::vector<std::uint32_t> total;
  std::vector<std::uint32_t> there_and_back;
  std::vector<std::uint32_t> remade_at;  // for each tensor, its lines of the scratch space on the way back
  double tasks = 0;                      // that going there and back hands to parallel_for, in all slices
};

// Where a kernel keeps what its contractions read.
struct StepSlots {
  // A step's weight to a later one, or its field for itself.
  std::function<std::uint32_t(plan::Index, plan::Index)> coupling = [](plan::Index, plan::Index) {
    return kNone;
  };
  // Where a value may clamp a unit, or kNone.
  std::function<std::uint32_t(UnitId)> clamp = [](UnitId) { return kNone; };
  // For each tensor that is a factor with no couplings: its first slot, and its `entries_in_potential`.
  std::map<std::uint32_t, std::pair<std::uint32_t, std::vector<std::uint32_t>>> potentials;
};

// A caller that makes the factors itself needs no slots.
ContractionProgram lower_contractions(const plan::WideTables& tables, const StepSlots& slots = {});

}  // namespace bmc::lower
