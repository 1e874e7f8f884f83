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

  std::span<const Link> operator[](UnitId unit) const {
    return {links_.data() + starts_[unit], links_.data() + starts_[unit + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<Link> links_;
};

}  // namespace bmc
