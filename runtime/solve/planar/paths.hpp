// Correlations of spins that share no edge.
//
// s s' changes sign at each wall on a path between them. By Wick's theorem its mean is then one small
// Pfaffian, of the derivatives of log Pf among the path's darts. Each of those is a product of two columns of
// the inverse factor, and a column is 0 outside the fronts above its own.
#pragma once

#include "runtime/solve/planar/factorisation.hpp"

namespace bmc::planar {

template <typename Real>
class Paths {
 public:
  Paths(const Walls& walls, const Factorisation<Real>& factors, Run& run)
      : walls_(walls), factors_(factors), tree_(factors.tree), run_(run), ends_(tree_.fronts.size()) {
    for (std::uint32_t index = ends_.size(); index-- > 0;) {
      const Front& front = tree_.fronts[index];
      ends_[index] = (index == tree_.root() ? front.rim() : ends_[front.parent]) + front.inner;
    }
  }

  // The pairs have the same first vertex. Their paths form a tree, which is walked depth first.
  void measure(std::span<const VertexPair> pairs, std::vector<double>& results) {
    const DartGraph& graph = factors_.surface.graph;
    const Vertex hub = pairs[0].first;
    const SpanningTree tree = graph.tree_from(hub);
    std::vector<bool> is_wanted(graph.size());
    std::vector<bool> is_on_path(graph.size());
    for (const VertexPair& pair : pairs) {
      is_wanted[pair.second] = true;
      for (Vertex at = pair.second; at != hub && !is_on_path[at]; at = graph.head(tree.up[at]))
        is_on_path[at] = true;
    }
    std::vector<double> found(graph.size(), 1);
    for (std::vector<Vertex> waiting{hub}; !waiting.empty();) {
      const Vertex vertex = waiting.back();
      waiting.pop_back();
      if (vertex != hub) {
        path_.resize(tree.depths[vertex] - 1);
        extend(tree.up[vertex] / 2);
        if (is_wanted[vertex]) found[vertex] = correlation();
      }
      for (const Dart dart : graph[vertex]) {
        if (is_on_path[graph.head(dart)] && tree.up[graph.head(dart)] == twin(dart))
          waiting.push_back(graph.head(dart));
      }
    }
    for (const VertexPair& pair : pairs) results.push_back(found[pair.second]);
  }

 private:
  using Numbers = std::vector<Real>;

  struct Step {
    std::uint32_t edge = 0;
    std::uint32_t front = 0;
    Numbers columns;  // of its two darts, one after the other: over the seam, and then the fronts from the
                      // root down
    // For each sector: 2 by 2 derivatives, between the darts of each step so far and its own.
    std::vector<Numbers> derivatives;
  };

  [[nodiscard]] Numbers columns_of(std::uint32_t rank, std::uint32_t index) const {
    const std::size_t length = ends_[index];
    Numbers columns(2 * length);
    std::size_t first = 2 * std::size_t{rank - tree_.fronts[index].first_rank};
    Numbers both(2 * std::size_t{tree_.fronts[index].size});
    both[first] = both[tree_.fronts[index].size + first + 1] = Real{1.0};
    for (;; index = tree_.fronts[index].parent, first = 0) {
      const Front& front = tree_.fronts[index];
      const Block<Real> own{both.data(), front.size};
      const auto add = [&](std::size_t from, std::size_t to, std::size_t end) {
        accumulate(MatrixProduct<Real>{own.from(0, to), own.from(0, from).read(),
                                       factors_.multipliers(index).from(from, to), 2, end - to, to - from});
      };
      for (; first < front.inner; first += kPanelRows) {
        const std::size_t end = std::min<std::size_t>(front.inner, first + kPanelRows);
        for (std::size_t row = first; row + 2 < end; row += 2) add(row, row + 2, end);
        add(first, end, front.size);
      }
      run_.noise.shake(both.data(), both.size());
      for (std::size_t dart = 0; dart < 2; ++dart) {
        std::copy_n(own[dart], front.inner, columns.data() + (dart * length) + ends_[index] - front.inner);
        if (index == tree_.root())
          std::copy_n(own[dart] + front.inner, front.rim(), columns.data() + (dart * length));
      }
      if (index == tree_.root()) return columns;
      const std::size_t size = tree_.fronts[front.parent].size;
      Numbers above(2 * size);
      for (std::size_t at = front.inner; const std::uint32_t place : tree_.places_of(front)) {
        above[place] = own[0][at];
        above[size + place] = own[1][at++];
      }
      both = std::move(above);
    }
  }

  // A step's columns times the inverse pivots, with the two darts side by side. The seam is left 0.
  [[nodiscard]] Numbers divided(const Step& step) const {
    const Block<const Real> columns{step.columns.data(), ends_[step.front]};
    Numbers result(step.columns.size());
    for (std::uint32_t index = step.front;; index = tree_.fronts[index].parent) {
      const std::size_t inner = tree_.fronts[index].inner;
      for (std::size_t row = 0, at = ends_[index] - inner; row < inner; row += 2, at += 2) {
        const Real& inverse = factors_.multipliers(index)[row][row];
        for (std::size_t dart = 0; dart < 2; ++dart) {
          result[(2 * at) + dart] = columns[dart][at + 1] * inverse;
          result[(2 * at) + 2 + dart] = -(columns[dart][at] * inverse);
        }
      }
      if (index == tree_.root()) return result;
    }
  }

  void extend(std::uint32_t edge) {
    run_.job.throw_if_cancelled();
    const std::uint32_t rank = tree_.ranks[edge];
    const std::uint32_t front =
        std::ranges::upper_bound(tree_.fronts, rank, {}, &Front::first_rank) - tree_.fronts.begin() - 1;
    Step& step = path_.emplace_back(Step{edge, front, columns_of(rank, front)});
    const std::size_t seam = tree_.fronts.back().rim();
    Numbers right = divided(step);
    run_.noise.shake(right.data(), right.size());
    const auto add_products = [&](Numbers& sums, std::size_t first, const auto& end_for) {
      for (std::size_t at = 0; at < path_.size(); ++at) {
        const Step& other = path_[at];
        accumulate(MatrixProduct<Real>{{sums.data() + (4 * at), 2},
                                       {other.columns.data() + first, ends_[other.front]},
                                       {right.data() + (2 * first), 2},
                                       2,
                                       2,
                                       end_for(other.front) - first});
      }
    };
    Numbers shared(4 * path_.size());
    add_products(shared, seam, [&](std::uint32_t a) {
      for (std::uint32_t b = front; a != b;) (a < b ? a : b) = tree_.fronts[std::min(a, b)].parent;
      return ends_[a];
    });
    for (const auto& sector : factors_.sectors) {
      Numbers across(2 * seam);
      accumulate(MatrixProduct<Real>{{across.data(), seam},
                                     {step.columns.data(), ends_[front]},
                                     sector.derivatives.block(),
                                     2,
                                     seam,
                                     seam});
      for (std::size_t at = 0; at < across.size(); ++at) right[at] = -across[(at % 2 * seam) + (at / 2)];
      add_products(step.derivatives.emplace_back(shared), 0, [&](std::uint32_t /*front*/) { return seam; });
    }
  }

  // An edge is no wall with the probability of its derivative, so its sign has the mean 2 derivative - 1.
  [[nodiscard]] double correlation() const {
    Real sum{};
    for (const auto& sector : factors_.sectors) {
      Square<Real> matrix(2 * path_.size());
      double sign = 1;
      for (std::size_t b = 0; b < path_.size(); ++b) {
        const Numbers& derivatives = path_[b].derivatives[sector.turned];
        for (std::size_t at = 0; at < derivatives.size(); ++at)
          matrix[at / 2][(2 * b) + (at % 2)] = derivatives[at] + derivatives[at];
        const double own = sector.sign_of(factors_.surface.loops[path_[b].edge]);
        matrix[2 * b][(2 * b) + 1] = matrix[2 * b][(2 * b) + 1] - Real{own};
        sign *= own * walls_.reference[path_[b].edge];
      }
      const Scaled<Real> value = PivotedPfaffian<Real>(std::move(matrix), run_).value;
      add_product(sum, sector.share * Real{sign}, scaled(value.mantissa, value.exponent));
    }
    return to_double(sum);
  }

  const Walls& walls_;
  const Factorisation<Real>& factors_;
  const Dissection& tree_;
  Run& run_;
  std::vector<std::size_t> ends_;  // of each front's rows in a column
  std::vector<Step> path_;
};

}  // namespace bmc::planar
