#pragma once

#include <span>
#include <vector>

#include "runtime/model/network.hpp"

namespace bmc {

// Each unit's edges, by ascending neighbour.
class Adjacency {
 public:
  struct Link {
    UnitId unit;
    std::uint32_t edge;
  };

  explicit Adjacency(const Network& network);
  // Of only these edges, which are ascending. A link then holds its edge's place among them.
  Adjacency(const Network& network, std::span<const std::uint32_t> edges);

  std::span<const Link> operator[](UnitId unit) const {
    return {links_.data() + starts_[unit], links_.data() + starts_[unit + 1]};
  }

 private:
  Adjacency(std::size_t units, std::size_t edges, const auto& edge_at);

  std::vector<std::uint32_t> starts_;
  std::vector<Link> links_;
};

}  // namespace bmc
