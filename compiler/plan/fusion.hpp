// Fuses connected contractions into passes, so that only a pass's inputs and its result go through memory.
//
// The indices of that result are not summed within the pass. Some of them become the lanes of a line, and
// others are fixed for each tile, until every tensor's part of a tile fits in the cache.
#pragma once

#include "compiler/plan/contraction_tree.hpp"

namespace bmc::plan {

inline constexpr std::uint32_t kLineLanes = 16;
inline constexpr std::size_t kLineBytes = kLineLanes * sizeof(double);

struct Pass {
  std::vector<std::uint32_t> members;  // ascending, so the last is the result
  std::vector<std::uint32_t> inputs;   // factors, and the results of earlier passes
  std::vector<Index> lanes;            // fastest first, like the next
  std::vector<Index> outer;
  double cycles = 0;

  [[nodiscard]] std::uint32_t result() const { return members.back(); }
};

// Where each entry of a tensor lies.
struct Strides {
  std::vector<std::pair<Index, std::uint64_t>> of_indices;
  std::uint64_t lines = 0;

  [[nodiscard]] std::uint64_t operator[](Index index) const;  // 0 for one that the tensor lacks
};

class Fusion {
 public:
  // No part of a tile gets more than `tile_lines` lines.
  Fusion(ContractionTree contractions, std::uint32_t tile_lines);

  // The indices of a tensor that vary within a tile, besides the lanes; fastest first.
  [[nodiscard]] std::vector<Index> inner(const Pass& pass, std::uint32_t tensor) const;
  [[nodiscard]] Strides in_tile(const Pass& pass, std::uint32_t tensor) const;

  // A factor is stored with its last index fastest, and a result tile after tile.
  [[nodiscard]] Strides stored(std::uint32_t tensor) const;

  ContractionTree tree;
  std::vector<Pass> passes;            // each after those that make its inputs
  std::vector<std::uint32_t> pass_of;  // for each tensor but the factors

  // Whether the way back needs a tensor's values: to tell apart the terms of a sum, or to make one that does.
  std::vector<bool> needed_back;
};

}  // namespace bmc::plan
