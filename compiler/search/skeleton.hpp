// The edges among a draft's free units, with an order that proves their width.
#pragma once

#include <optional>

#include "compiler/search/draft.hpp"
#include "runtime/graph/heuristics.hpp"

namespace bmc::search {

class Skeleton {
 public:
  // With no edges, and the order of declaration.
  Skeleton(const Draft& draft, std::uint32_t max_width);

  // With all the draft's edges. Its last known order is tried first.
  static std::optional<Skeleton> of(const Draft& draft, std::uint32_t max_width);

  // Adds the edge if the width allows it in this order, or with `reorder` in a new one.
  bool try_add(Pair pair, bool reorder);

  // Of the free units.
  [[nodiscard]] std::vector<UnitId> order() const;

  // A unit with its neighbours at its turn. A new unit that joins only these adds no other edges.
  [[nodiscard]] std::vector<UnitId> bag(UnitId unit) const;

  [[nodiscard]] double effort() const { return effort_; }

 private:
  bool join(Vertex a, Vertex b);
  bool adopt(std::vector<Vertex> order);
  bool find_order(std::uint64_t seed);

  UnitId first_;  // the unit of vertex 0
  std::uint32_t max_width_;
  Graph graph_;
  std::vector<Vertex> order_;
  std::vector<std::uint32_t> step_of_;
  EliminationTree tree_;
  double effort_ = 0;
};

}  // namespace bmc::search
