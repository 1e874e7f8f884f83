// The distribution of each unit given all the others, as sums of weights times products of the others.
#pragma once

#include "runtime/model/network.hpp"

namespace bmc::learn {

// The rows of a block share vectors.
inline constexpr std::size_t kRowsInBlock = 32;

struct Conditionals {
  // A unit that the loss is about. One with two states has one slot, for the log odds of on. Others have a
  // slot for the log weight of each state.
  struct Site {
    UnitId unit;
    std::uint32_t first_slot;
    std::uint32_t slots;
  };

  // Adds a weight times a source to a slot. A slot's first link is a constant 0, for callers to change.
  struct Link {
    std::uint32_t source;
    Weight weight;  // over the temperature
  };

  std::vector<Site> sites;
  std::vector<std::vector<Link>> links;  // by slot
  std::vector<Product> sources;          // the first is empty

  [[nodiscard]] std::size_t link_count() const;
};

Conditionals conditionals_of(const Network& network);

// Complete rows, with each unit's cells for one block side by side.
struct RowBlocks {
  std::size_t units = 0;
  std::size_t real_inputs = 0;
  std::vector<std::uint32_t> real_index;  // by unit; kNone unless it is a real input
  double off = 0;
  std::vector<std::uint8_t> states;
  std::vector<double> reals;
  std::vector<double> shares;  // of the total weight; 0 where a block is not full

  [[nodiscard]] std::size_t size() const { return shares.size() / kRowsInBlock; }
};

// Adds the blocks' -ln p to `losses`, by site. `weights` has all the links' values in order, and `slopes`
// gains their derivatives unless it is null.
void add_conditional_losses(const Conditionals& conditionals, const RowBlocks& blocks, std::size_t first,
                            std::size_t end, const double* weights, double* losses, double* slopes);

}  // namespace bmc::learn
