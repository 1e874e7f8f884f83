#pragma once

#include <span>
#include <vector>

#include "runtime/model/potentials.hpp"

namespace bmc {

// Each unit's edges, by ascending neighbour, and what else joins units.
class Adjacency {
 public:
  struct Link {
    UnitId unit;
    std::uint32_t edge;
  };

  explicit Adjacency(const Network& network);
  // Of only these edges, which are ascending. A link then holds its edge's place among them, and there are no
  // potentials.
  Adjacency(const Network& network, std::span<const std::uint32_t> edges);

  std::span<const Link> operator[](UnitId unit) const {
    return {links_.data() + starts_[unit], links_.data() + starts_[unit + 1]};
  }

  std::vector<Potential> potentials;
  std::vector<std::uint8_t> state_counts;  // the network's, if there are potentials

 private:
  Adjacency(std::size_t units, std::size_t edges, const auto& edge_at);

  std::vector<std::uint32_t> starts_;
  std::vector<Link> links_;
};

}  // namespace bmc
