// A plan's table steps as a tree of contractions, each of two or three tensors.
#pragma once

#include <array>

#include "runtime/graph/plan.hpp"
#include "runtime/model/adjacency.hpp"

namespace bmc::plan {

// A unit, by its step. So the indices that are summed soonest come first.
using Index = std::uint32_t;

// A factor holds a potential, or some couplings of the step of its first index, or with no index just 1. Any
// other tensor is the sum of A B C over one index, where C and that index may be absent. B is the smaller of
// the first two.
struct Tensor {
  std::vector<Index> indices;                                  // ascending
  std::array<std::uint32_t, 3> operands{kNone, kNone, kNone};  // A, B and C
  Index summed = kNone;
  bool sums_c = false;              // whether C has that index too
  bool has_field = false;           // one factor of each two-state step does
  std::uint32_t potential = kNone;  // among those of the plan

  // How many operands, from the first, tell the terms of the sum apart.
  [[nodiscard]] std::size_t summed_operands() const { return summed == kNone ? 0 : 2 + (sums_c ? 1 : 0); }
  [[nodiscard]] bool is_factor() const { return operands[0] == kNone; }
  [[nodiscard]] bool holds_couplings() const { return is_factor() && potential == kNone && !indices.empty(); }
};

struct ContractionTree {
  std::vector<std::uint32_t> sizes;  // of each index
  std::vector<Tensor> tensors;       // each subtree in one piece, ending with its root

  [[nodiscard]] double entries(std::span<const Index> indices) const;
};

// The plan must have a table step. Its other steps have left their results in the couplings.
ContractionTree contraction_tree(const Adjacency& adjacency, const Plan& plan);

// For a factor that holds no couplings, with its last index fastest: where each entry lies in its potential.
std::vector<std::uint32_t> entries_in_potential(const Network& network, const Plan& plan,
                                                const Tensor& factor);

}  // namespace bmc::plan
