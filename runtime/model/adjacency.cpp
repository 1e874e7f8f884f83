#include "runtime/model/adjacency.hpp"

#include <numeric>

namespace bmc {

Adjacency::Adjacency(const Network& network)
    : starts_(network.unit_count() + 1), links_(2 * network.edges.size()) {
  for (const Edge& edge : network.edges) {
    ++starts_[edge.a + 1];
    ++starts_[edge.b + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::uint32_t> next = starts_;
  for (std::uint32_t index = 0; index < network.edges.size(); ++index) {
    const Edge& edge = network.edges[index];
    links_[next[edge.a]++] = {edge.b, index};
    links_[next[edge.b]++] = {edge.a, index};
  }
}

}  // namespace bmc
