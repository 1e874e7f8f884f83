// A plan lowered to operations on numbered slots, ready for code generation.
//
// A slot holds one number for each row of a block. Each step owns a slot for its field and one for each of
// its weights. They hold those couplings on the way in, its conditional means after the forward pass, and its
// moments after the reverse pass, which runs the same operations backwards.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/lower/contractions.hpp"

namespace bmc::lower {

using Slot = std::uint32_t;

enum ReservedSlot : Slot {
  kZeroSlot,
  kOneSlot,
  kMinusOneSlot,
  kRowWeightSlot,
  kGuardSlot,     // nonzero top bits once a ratio has left the safe range
  kMantissaSlot,  // with the exponent, the part of Z that is collected as factors
  kExponentSlot,
  kEnergySlot,  // the part of log Z that is collected as terms
  kEnergyErrorSlot,
  kFirstVisibleSlot,  // the row's inputs, then its outputs, NaN where free; then the input layers' drives
};

// Exponentials are taken this many at a time, so they may run past the end of their slots.
inline constexpr Slot kExponentialOverrun = 32;

// A "link" is two operands: a term, and the slot of the value that multiplies it.
enum class Opcode : std::uint8_t {
  // The terms of H/T, recoded for 0/1 units. Rows that share their parameters share these seeds.
  TermSum,  // a spare term, `size` terms: part of a long sum
  Field,    // field, bias term, `size` terms of the edges to free neighbours
  Weight,   // weight, term
  Blank,    // first slot, count: sets them to 0
  Entry,    // of a potential, `size` links to 1 or -1

  // What a row's clamped units add.
  Dot,        // destination, `size` links: part of a long sum
  Clamp,      // field, `size` links
  Energy,     // a clamped value, `size` links: terms among clamped units
  Indicator,  // destination, a clamped value, a state
  Product,    // destination, two slots
  Violation,  // a slot that is not 0 where the row's clamps are forbidden
  // The one term that holds among many of the same clamped units, which is also counted. The first count, the
  // list of terms by entry, the term that is counted first, and `size` pairs of a clamped value and its
  // stride.
  Lookup,

  // Takes exponentials. The first slot, then how many fields with a Clamp, other seeds and weights that no
  // edge starts follow in a row.
  Start,

  Pairwise,  // 2^size own slots, the slot of each non-empty set of `size` neighbours, and the clamp if masked
  Star,      // four own slots, the slots of the six sets of one or two neighbours
  TableField,   // table, field. With a `size` of 1, a state may be forbidden
  TableArm,     // table, the number of earlier arms, weight
  TableAbsorb,  // table, width, a child's table, the bits that the child depends on
  TableSum,     // table, width, and the clamp if masked

  // A plan with potentials runs its table steps as contractions. The entries of a tensor are followed by as
  // many
  // slots for their probabilities, and those of a result by one more for its scale.
  Exclude,  // first slot, count, stride, clamp, state: sets them to 0 where the clamp is neither NaN nor that
            // state
  Clear,    // first slot, count
  Contract,  // result, walk, entries, terms, a bit for each operand that is used for the last time; and for
             // each
             // of `size` operands its first slot, its stride between terms, and its entries
  Total,     // the tensor of one entry that is a factor of Z

  // Only in the reverse pass.
  Move,    // a tensor, its entries: replaces them by their probabilities
  Moment,  // destination, `size` pairs of slots: the sum of their products
};

inline constexpr std::size_t kListOperand = 1;  // of a Lookup or a Contract, into Program::lists

struct Shape {
  Opcode opcode = Opcode::Start;
  std::uint8_t size = 0;
  bool masked = false;  // whether a row may clamp the unit

  auto operator<=>(const Shape&) const = default;
  [[nodiscard]] unsigned operand_count() const;
};

struct Run {
  Shape shape;
  std::uint32_t count = 0;
  std::size_t first_operand = 0;
};

// Operations in order, as runs of one shape.
struct OperationList {
  std::vector<Run> runs;
  std::vector<std::uint32_t> operands;
};

struct WideProgram {
  ContractionProgram contractions;
  std::size_t plane_bytes = 0;
  bool across_ranks = false;
  std::size_t slices = 1;
  bool is_half = false;  // whether they add up to half of Z

  // The sliced units' values lie in slots from Terms::given_end on. For each, where a row may clamp it, or
  // kNone, and its number of states.
  std::vector<std::uint32_t> sliced_units;
};

struct Program {
  OperationList operations;
  // The terms of each Lookup, and each Contract's walk: where each entry of its result meets each operand.
  std::vector<std::uint32_t> lists;
  std::optional<WideProgram> wide;  // such a program takes one row at a time, in extended numbers

  double work = 0;         // joint states and terms, for one row
  Slot couplings_end = 0;  // later slots hold no result
  Slot slot_count = 0;
  std::uint32_t spare_terms = 0;

  // Where results lie after the reverse pass.
  std::vector<Slot> means;    // for each unit; for a categorical one, the first of its states' probabilities
  std::vector<Slot> moments;  // two factors for each term; the second is 1 or a clamped value
  std::vector<Slot> input_moments;  // for each of Terms::input_uses, the mean of the rest of that term

  // The mean of a unit removed by the star-triangle rule can depend on a triple moment, which pairwise
  // steps do not carry. No gradient or correlation does.
  bool has_all_means = true;
};

}  // namespace bmc::lower
