// A plan's table steps as a tree of contractions, each of two or three tensors.
#pragma once

#include <array>

#include "runtime/graph/plan.hpp"
#include "runtime/model/adjacency.hpp"

namespace bmc::plan {

// A unit, by its step. So the indices that are summed soonest come first.
using Index = std::uint32_t;

// A factor holds some couplings of the step of its first index. Any other tensor is C times the sum of A B
// over one index, where C and that index may be absent. B is the smaller.
struct Tensor {
  std::vector<Index> indices;                                  // ascending
  std::array<std::uint32_t, 3> operands{kNone, kNone, kNone};  // A, B and C
  Index summed = kNone;
  bool has_field = false;  // one factor of each step does

  [[nodiscard]] bool is_factor() const { return operands[0] == kNone; }
};

struct ContractionTree {
  std::vector<std::uint32_t> sizes;  // of each index
  std::vector<Tensor> tensors;       // each subtree in one piece, ending with its root

  [[nodiscard]] double entries(std::span<const Index> indices) const;
};

// The plan must have a table step. Its other steps have left their results in the couplings.
ContractionTree contraction_tree(const Adjacency& adjacency, const Plan& plan);

}  // namespace bmc::plan
