// The order in which the Pfaffian's rows are eliminated: a nested dissection of the faces.
#pragma once

#include "runtime/solve/planar/surface.hpp"

namespace bmc::planar {

// The dense matrix of one region. Its first rows are pairs, for the edges that it eliminates. The rest are
// its rim: darts whose twins lie outside. The edges are ranked by their turn, and rows follow that order.
struct Front {
  std::uint32_t first_rank = 0;
  std::uint32_t inner = 0;  // rows that it eliminates
  std::uint32_t size = 0;
  std::uint32_t parent = 0;
  // A leaf has faces. Any other front has two children: this one, and the front before itself.
  std::uint32_t first_child = 0;
  std::uint32_t first_face = 0;
  std::uint32_t face_count = 0;
  std::size_t first_place = 0;

  [[nodiscard]] std::size_t rim() const { return size - inner; }
  [[nodiscard]] bool is_leaf() const { return face_count > 0; }
};

struct Dissection {
  explicit Dissection(const Surface& surface);

  [[nodiscard]] std::uint32_t root() const { return fronts.size() - 1; }
  [[nodiscard]] std::array<std::uint32_t, 2> children(std::uint32_t front) const {
    return {fronts[front].first_child, front - 1};
  }
  // The parent's row for each row of the rim; ascending.
  [[nodiscard]] std::span<const std::uint32_t> places_of(const Front& front) const {
    return std::span(places).subspan(front.first_place, front.rim());
  }
  // The last edges, which are the root's rim.
  [[nodiscard]] std::span<const std::uint32_t> seam() const {
    return std::span(edges).last(fronts.back().rim() / 2);
  }

  std::vector<Front> fronts;         // children before their parent
  std::vector<std::uint32_t> edges;  // by rank
  std::vector<std::uint32_t> ranks;  // of the edges
  std::vector<std::uint32_t> faces;
  std::vector<std::uint32_t> places;
  std::vector<std::uint32_t> leaf_rows;  // for each dart, its row in its leaf

  double products = 0;  // multiplications in one factorisation
  double factors = 0;   // numbers that one keeps for the way back
  double scratch = 0;   // numbers that one needs meanwhile
};

}  // namespace bmc::planar
