// A plan lowered to operations on numbered slots, ready for code generation.
//
// A slot holds one number for each row of a block. Each step owns a few slots in a row: they hold its field
// and weights on the way in, its conditional means after the forward sweep, and its moments after the
// reverse.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

namespace bmc::lower {

using Slot = std::uint32_t;

enum ReservedSlot : Slot {
  kZeroSlot,
  kOneSlot,
  kRowWeightSlot,
  kGuardSlot,     // nonzero top bits once a ratio has left the safe range
  kMantissaSlot,  // with the exponent, the factors of Z collected in the ratio domain
  kExponentSlot,
  kEnergySlot,  // the terms of log Z collected as logarithms
  kEnergyErrorSlot,
  kFirstVisibleSlot,  // the row's inputs, then its outputs; NaN where free
};

// A "link" is two operands: a term, and the slot of the value that multiplies it.
enum class Opcode : std::uint8_t {
  // Seeding: from terms to the starting values of slots.
  Dot,        // destination, `size` links: part of a long sum
  SeedField,  // field, bias term, `size` links to clamped neighbours, which seeds that rows share leave out
  SeedEdge,   // term, weight, the fields of both ends
  Reset,      // a weight that no edge starts

  // The forward sweep. The first two, and its Dots, run only where rows share their seeds.
  Broadcast,    // first of `size` slots to copy from the seeds
  Clamp,        // field, `size` links: copies the field and `arms` weights, and adds the clamped neighbours
  Energy,       // a clamped value, `size` links: terms among clamped units
  Pairwise,     // own slots, the slot of each non-empty set of `size` neighbours, and the clamp if masked
  Star,         // own slots, the slots of the six sets of one or two neighbours
  TableBuild,   // table, width, own slots
  TableAbsorb,  // table, width, a child's table, the bits that the child depends on
  TableSum,     // table, width, and the clamp if masked

  // The reverse sweep.
  PairwiseBack,  // as Pairwise, with no clamp
  StarBack,      // own slots, the slots of the three pairs of neighbours
  TableBack,     // as TableBuild
  TableSpread,   // as TableAbsorb
};

// All operations of one shape run the same code.
struct Shape {
  Opcode opcode = Opcode::Reset;
  std::uint8_t size = 0;
  bool masked = false;  // whether a row may clamp the unit
  std::uint8_t arms = 0;

  auto operator<=>(const Shape&) const = default;
  [[nodiscard]] unsigned operand_count() const;
};

struct Run {
  Shape shape;
  std::uint32_t count = 0;
  std::size_t first_operand = 0;
};

// Operations in order, as runs of one shape.
struct Sweep {
  std::vector<Run> runs;
  std::vector<std::uint32_t> operands;

  [[nodiscard]] std::size_t operation_count() const;
};

// Wide table steps, as records of these words. Places are lines of the arena. A table's index has the step's
// first neighbour in its top bit, so the halves of a child's table are contiguous.
enum TableWord : std::uint8_t {
  kIsReverse,
  kOwnSlots,
  kWidth,
  kTablePlace,
  kTapePlace,  // or kNone
  kClampSlot,  // or kNone
  kChildCount,
  kFirstChild,  // for each child: its place, and the bits of this table that it depends on
};

struct WideProgram {
  std::vector<std::uint32_t> forward;  // runs after the forward sweep
  std::vector<std::uint32_t> reverse;  // runs before the reverse sweep
  std::size_t arena_bytes = 0;
  std::uint32_t width = 0;
  bool across_ranks = false;
  double tasks = 0;  // that a row with its gradient hands to parallel_for

  // The sliced units' values lie in slots from the visible ones on. For each, where a row may clamp it, or
  // kNone.
  std::vector<Slot> sliced_clamps;
};

struct Program {
  Sweep seed;
  Sweep forward;
  Sweep reverse;

  std::optional<WideProgram> wide;  // such a program takes one row at a time, in the log domain

  double work = 0;      // joint states and terms, for one row
  Slot seeded_end = 0;  // the slots of fields and weights end here
  Slot slot_count = 0;
  Slot clamped_end = 0;  // the slots of clamped values end here

  // Where results lie after the reverse sweep.
  std::vector<Slot> means;    // for each unit
  std::vector<Slot> moments;  // two factors for each term; the second is 1 or a clamped value

  // The mean of a unit removed by the star-triangle rule can depend on a triple moment, which pairwise
  // steps do not carry. No gradient or correlation does.
  bool has_all_means = true;
};

}  // namespace bmc::lower
