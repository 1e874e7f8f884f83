// The edges among a draft's free units, with an order that proves their width.
#pragma once

#include <optional>

#include "compiler/search/draft.hpp"
#include "runtime/graph/heuristics.hpp"

namespace bmc::search {

// On each unit's neighbours at its turn: their number, and their joint states.
struct Bound {
  std::uint32_t width;
  double states;
};

class Skeleton {
 public:
  // With no edges, and the order of declaration.
  Skeleton(const Draft& draft, Bound bound);

  // With all the draft's edges. Its last known order is tried first.
  static std::optional<Skeleton> of(const Draft& draft, Bound bound);

  // Adds the edge if the width allows it in this order, or with `reorder` in a new one.
  bool try_add(Pair pair, bool reorder);

  // Of the free units.
  [[nodiscard]] std::vector<UnitId> order() const;

  // A unit with its neighbours at its turn. A new unit that joins only these adds no other edges.
  [[nodiscard]] std::vector<UnitId> bag(UnitId unit) const;

  [[nodiscard]] double effort() const { return effort_; }

 private:
  [[nodiscard]] bool fits(const EliminationTree& tree, std::span<const Vertex> order, std::size_t step) const;
  bool join(Vertex a, Vertex b);
  bool try_join(Vertex a, Vertex b);  // within both bounds
  bool adopt(std::vector<Vertex> order);
  bool find_order(std::uint64_t seed);

  UnitId first_;  // the unit of vertex 0
  Bound bound_;
  std::vector<double> states_;  // of each vertex; empty if the width alone bounds their joint states
  Graph graph_;
  std::vector<Vertex> order_;
  std::vector<std::uint32_t> step_of_;
  EliminationTree tree_;
  double effort_ = 0;
};

}  // namespace bmc::search
