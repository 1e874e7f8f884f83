#include "runtime/model/adjacency.hpp"

#include <numeric>

namespace bmc {

Adjacency::Adjacency(std::size_t units, std::size_t edges, const auto& edge_at)
    : starts_(units + 1), links_(2 * edges) {
  for (std::uint32_t index = 0; index < edges; ++index) {
    ++starts_[edge_at(index).a + 1];
    ++starts_[edge_at(index).b + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::uint32_t> next = starts_;
  for (std::uint32_t index = 0; index < edges; ++index) {
    const Edge& edge = edge_at(index);
    links_[next[edge.a]++] = {edge.b, index};
    links_[next[edge.b]++] = {edge.a, index};
  }
}

Adjacency::Adjacency(const Network& network)
    : Adjacency(network.unit_count(), network.edges.size(),
                [&](std::uint32_t index) -> const Edge& { return network.edges[index]; }) {
  potentials = potentials_of(network);
  if (!potentials.empty()) state_counts = network.state_counts;
}

Adjacency::Adjacency(const Network& network, std::span<const std::uint32_t> edges)
    : Adjacency(network.unit_count(), edges.size(),
                [&](std::uint32_t index) -> const Edge& { return network.edges[edges[index]]; }) {}

}  // namespace bmc
