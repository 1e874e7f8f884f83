// A graph whose edges are pairs of darts, one each way: edge e has the darts 2e and 2e + 1.
#pragma once

#include <limits>
#include <span>

#include "runtime/graph/graph.hpp"

namespace bmc {

using Dart = std::uint32_t;
inline constexpr Dart kNoDart = std::numeric_limits<Dart>::max();

inline Dart twin(Dart dart) {
  return dart ^ 1U;
}

// A breadth-first tree of a connected graph.
struct SpanningTree {
  std::vector<Vertex> order;  // the root is first, and each vertex follows its parent
  std::vector<Dart> up;       // from each vertex to its parent; kNoDart at the root
  std::vector<std::uint32_t> depths;
};

class DartGraph {
 public:
  DartGraph(std::size_t vertices, std::vector<Vertex> tails);

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t dart_count() const { return tails_.size(); }
  [[nodiscard]] std::size_t edge_count() const { return tails_.size() / 2; }
  [[nodiscard]] const std::vector<Vertex>& tails() const { return tails_; }
  [[nodiscard]] Vertex tail(Dart dart) const { return tails_[dart]; }
  [[nodiscard]] Vertex head(Dart dart) const { return tails_[twin(dart)]; }

  // The darts that leave a vertex, ascending.
  std::span<const Dart> operator[](Vertex vertex) const {
    return {darts_.data() + starts_[vertex], darts_.data() + starts_[vertex + 1]};
  }

  [[nodiscard]] SpanningTree tree_from(Vertex root) const;

 private:
  std::vector<Vertex> tails_;
  std::vector<std::uint32_t> starts_;
  std::vector<Dart> darts_;
};

}  // namespace bmc
