// What a given order of elimination does to a graph. Steps are positions in that order.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <span>

#include "runtime/graph/graph.hpp"
#include "runtime/model/network.hpp"

namespace bmc {

// A graph with its vertices renumbered by step. Those that the order lacks are left out.
class OrderedGraph {
 public:
  // `graph[vertex]` lists entries, of which `vertex_of` tells the neighbour.
  template <typename Lists, typename Projection = std::identity>
  OrderedGraph(const Lists& graph, std::size_t vertices, std::span<const Vertex> order,
               Projection vertex_of = {})
      : step_of(vertices, kNone) {
    for (std::uint32_t step = 0; step < order.size(); ++step) step_of[order[step]] = step;
    for (const Vertex vertex : order) {
      for (const auto& entry : graph[vertex]) {
        if (const std::uint32_t other = step_of[std::invoke(vertex_of, entry)]; other != kNone)
          neighbours_.push_back(other);
      }
      starts_.push_back(neighbours_.size());
    }
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  std::span<const std::uint32_t> operator[](std::size_t step) const {
    return {neighbours_.data() + starts_[step], neighbours_.data() + starts_[step + 1]};
  }
  [[nodiscard]] Graph lists() const;

  // How many neighbours each step has at its turn. The time is near-linear in the edges, however wide.
  [[nodiscard]] std::vector<std::uint32_t> widths() const;

  std::vector<std::uint32_t> step_of;  // for each vertex; kNone if it is left out

 private:
  std::vector<std::size_t> starts_{0};
  std::vector<std::uint32_t> neighbours_;
};

// The joint states of a step: its vertex and its neighbours.
inline double step_work(std::uint32_t width) {
  constexpr std::uint64_t kExponentOfTwo = 1024;
  return std::bit_cast<double>((kExponentOfTwo + std::min(width, 900U)) << 52U);
}

class EliminationTree {
 public:
  EliminationTree() = default;
  explicit EliminationTree(const OrderedGraph& graph);

  // The later steps that this one touches when its turn comes, ascending. The first is its parent: the step
  // that uses its result, and that touches all the others.
  [[nodiscard]] std::span<const std::uint32_t> neighbours(std::size_t step) const {
    return {neighbours_.data() + starts_[step], widths_[step]};
  }
  [[nodiscard]] std::uint32_t parent(std::size_t step) const {
    return widths_[step] == 0 ? kNone : neighbours(step)[0];
  }

  // Where `neighbour` stands among the neighbours of `step`.
  [[nodiscard]] std::uint32_t arm(std::size_t step, std::uint32_t neighbour) const;

  [[nodiscard]] std::vector<std::vector<std::uint32_t>> children() const;
  // The steps with each subtree in one piece, so that a result is used soon after it is made.
  [[nodiscard]] std::vector<std::uint32_t> postorder() const;

  [[nodiscard]] std::uint32_t width() const;

 private:
  std::vector<std::uint32_t> widths_;
  std::vector<std::size_t> starts_;
  std::vector<std::uint32_t> neighbours_;
};

}  // namespace bmc
