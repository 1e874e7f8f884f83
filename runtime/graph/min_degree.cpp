#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {

std::vector<Vertex> by_degree(const Graph& graph) {
  std::vector<Vertex> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Vertex vertex) { return graph[vertex].size(); });
  return order;
}

std::vector<Vertex> min_degree(const Graph& graph) {
  // Eigen leaves vertices with very many neighbours to the end in the order given, so that goes by degree.
  const std::vector<Vertex> given = by_degree(graph);
  const OrderedGraph sorted(graph, graph.size(), given);
  const auto size = static_cast<int>(graph.size());
  Eigen::SparseMatrix<bool> pattern(size, size);
  for (int column = 0; column < size; ++column) {
    pattern.startVec(column);
    pattern.insertBackByOuterInnerUnordered(column, column) = true;
    for (const std::uint32_t row : sorted[column]) {
      if (std::cmp_greater(row, column)) pattern.insertBackByOuterInnerUnordered(column, row) = true;
    }
  }
  pattern.finalize();
  Eigen::AMDOrdering<int>::PermutationType permutation;
  Eigen::AMDOrdering<int>()(pattern.selfadjointView<Eigen::Lower>(), permutation);
  std::vector<Vertex> order;
  for (const int index : permutation.indices()) order.push_back(given[index]);
  return order;
}

}  // namespace bmc::plan
