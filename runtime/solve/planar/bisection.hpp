// Cuts regions of a surface in two, across few edges.
#pragma once

#include "runtime/solve/planar/surface.hpp"

namespace bmc::planar {

// A region is a range of `faces()`. The torus counts as cut open along its seam.
class Bisector {
 public:
  explicit Bisector(const Surface& surface);

  [[nodiscard]] const std::vector<std::uint32_t>& faces() const { return faces_; }
  [[nodiscard]] std::uint32_t place_of(std::uint32_t face) const { return places_[face]; }

  // Reorders a region of two faces or more, and returns where its second part begins.
  std::uint32_t split(std::uint32_t first, std::uint32_t end);

 private:
  static constexpr std::size_t kLandmarks = 4;
  using Distances = std::array<std::int32_t, kLandmarks>;

  // For each two landmarks, the difference of a face's distances from them. The rest fills a vector register.
  static constexpr std::size_t kDirections = 6;
  using Keys = std::array<std::int32_t, 8>;

  // The first part has the faces whose key in that direction is at most `most`.
  struct Cut {
    std::size_t direction = 0;
    std::int32_t most = 0;
    double cost = 0;  // 0 if there is no cut
  };

  void for_neighbours(std::uint32_t face, const auto& visit) const;
  void walk(std::uint32_t start, std::size_t landmark);
  std::optional<std::uint32_t> survey();
  Cut best_cut();
  std::uint32_t adopt_queue(std::size_t first_part);

  const Surface& surface_;
  std::vector<std::uint32_t> across_;  // the face beyond each of `Surface::darts`; its own, at the seam
  std::vector<std::uint32_t> faces_;
  std::vector<std::uint32_t> places_;
  // For each face, from its last survey.
  std::vector<Distances> distances_;
  std::vector<Keys> keys_;
  std::vector<std::uint32_t> surveyed_sizes_;

  std::uint32_t first_ = 0;
  std::span<std::uint32_t> region_;
  std::vector<std::uint32_t> queue_;
  std::vector<std::array<std::int32_t, 2>> levels_;
};

}  // namespace bmc::planar
