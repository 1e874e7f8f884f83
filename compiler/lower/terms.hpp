// The terms of H as a kernel numbers them, and how their weights come from the parameters.
#pragma once

#include <vector>

#include "compiler/lower/input_layers.hpp"

namespace bmc::lower {

inline constexpr std::uint32_t kGroupTerms = 8;

// The edges outside the input layers come first, then the biases that are present, then the distinct weights
// of the network's further terms, then two constants, and then room for partial sums.
struct Terms {
  explicit Terms(const Network& network);

  [[nodiscard]] std::uint32_t zero() const { return count; }
  [[nodiscard]] std::uint32_t one() const { return count + 1; }
  [[nodiscard]] std::uint32_t first_spare() const { return count + 2; }

  std::vector<InputLayer> layers;
  bool inputs_only_drive = false;  // whether the layers hold every input, and all terms of any

  std::uint32_t count = 0;
  std::vector<std::uint32_t> edges;    // for each term of an edge, that edge
  Adjacency links;                     // whose edges are numbered as terms
  std::vector<std::uint32_t> bias_of;  // for each unit, its term or kNone

  std::uint32_t first_further = 0;
  std::vector<std::uint32_t> weight_of;  // for each further term
  std::size_t most_uses = 1;             // of one weight
  std::size_t most_real_inputs = 2;      // in one term

  // The further terms in which an input is bare, ascending by the input.
  struct InputUse {
    UnitId input;
    std::uint32_t term;
  };
  std::vector<InputUse> input_uses;

  // Terms with parameters of their own, as (term, parameter): the first of each group of consecutive ones,
  // and those left over.
  std::vector<std::uint32_t> own_groups;
  std::vector<std::uint32_t> own_singles;

  // The terms of tied parameter p are tied[first_tied[p]] up to tied[first_tied[p + 1]].
  std::vector<std::uint32_t> first_tied{0};
  std::vector<std::uint32_t> tied;
  std::vector<double> tied_coefficients;
  std::vector<std::uint32_t> fixed;
  std::vector<double> fixed_values;

  std::vector<Slot> visible_slot;  // for each unit; kNone if it is hidden
  Slot visible_end = kFirstVisibleSlot;
  Slot given_end = 0;  // after the drives
};

}  // namespace bmc::lower
