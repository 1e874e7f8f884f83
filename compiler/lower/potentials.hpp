// Lowers a plan's potentials. One with no free unit adds to log Z, one at a decimated unit adds to its field,
// and any other becomes a table of slots. Equal tables are made only once, and collect all their
// probabilities.
#pragma once

#include "compiler/lower/literals.hpp"
#include "compiler/lower/terms.hpp"

namespace bmc::lower {

// Slots for the entries of a tensor, and then for their probabilities.
struct TensorSlots {
  Slot first = kNone;
  std::uint32_t entries = 0;
};

class PotentialLowering {
 public:
  // It takes slots from `next`, at once and in each later call. All arguments must outlive it.
  PotentialLowering(const Network& network, const Terms& terms, const Plan& plan,
                    std::span<const Slot> clamp_slots, Slot& next);

  // What a decimated unit's potential adds to its field.
  void add_field_links(std::uint32_t step, std::vector<std::uint32_t>& links);

  // Makes the table when it is first asked for. Each potential of a table step must be asked for once. For
  // kNone it makes a table that holds 1.
  TensorSlots table(std::uint32_t potential, ListBuilder& operations);
  [[nodiscard]] bool has_more_uses(std::uint32_t potential) const {
    return potential != kNone && tables_[table_of_[potential]].uses > 0;
  }

  void lower_constant(ListBuilder& operations);

  // Adds to the results of a program that has those of its edges and biases. Returns the operations that must
  // come before all others.
  OperationList locate_results(Program& program) &&;

  ListPool lists;

 private:
  using Words = std::vector<std::uint32_t>;

  // The slot is that of the term's clamped literals, with the sign of its others in this entry.
  struct Link {
    std::uint32_t entry;
    std::uint32_t term;
    Slot slot;
    auto operator<=>(const Link&) const = default;
  };
  struct Contents {
    std::uint32_t entries = 0;
    std::vector<Link> links;       // ascending
    std::vector<Link> exclusions;  // which have no term
    auto operator<=>(const Contents&) const = default;
  };
  struct Table {
    Contents contents;
    std::size_t uses = 0;
    Slot first = kNone;
  };

  [[nodiscard]] bool is_table(std::size_t potential) const;
  [[nodiscard]] bool may_share(const Potential& potential) const;
  Contents contents_of(const Potential& potential);
  void fill(const Table& table, ListBuilder& operations);
  std::vector<Words> split_sum(Slot destination, Words pairs, std::uint32_t one);
  bool try_lookup(std::span<const std::uint32_t> terms, ListBuilder& operations);
  Slot moment_of(Words pairs);
  void locate_term_moments(Program& program);
  Words rest_of_term(const Program& program, std::uint32_t potential, Terms::InputUse use);

  const Network& network_;
  const Terms& terms_;
  const Plan& plan_;
  Slot& next_;
  ListBuilder first_operations_;
  ClampedLiterals literals_;
  std::vector<Table> tables_;
  std::vector<std::uint32_t> table_of_;  // for each potential
  std::span<const Slot> clamp_slots_;
  std::vector<std::uint32_t> multiplied_;  // the terms with no free unit that are not looked up
  std::vector<bool> looked_up_;            // for each further weight
  Slot first_count_ = kNone;               // how often each of those was, and then how often none
};

}  // namespace bmc::lower
