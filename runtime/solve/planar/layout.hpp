// Which spins lie on which surface, and which must be decimated before the others can.
#pragma once

#include <memory>
#include <mutex>

#include "runtime/solve/planar/dissection.hpp"
#include "runtime/solve/planar/spin_form.hpp"

namespace bmc::planar {

// A connected part of the spins.
class Piece {
 public:
  Piece(Surface given, std::vector<std::uint32_t> own) : surface(std::move(given)), links(std::move(own)) {}

  // Made when it is first needed, which for a ground state is never.
  [[nodiscard]] const Dissection& dissection() const;

  Surface surface;
  std::vector<std::uint32_t> links;  // for each edge of its graph

 private:
  std::unique_ptr<std::once_flag> once_ = std::make_unique<std::once_flag>();
  mutable std::unique_ptr<const Dissection> dissection_;
};

// A spin that is summed out. Where it has fewer than three neighbours, the rest is kNone.
struct Removal {
  Vertex spin = 0;
  std::array<Vertex, 3> neighbours{kNone, kNone, kNone};
  std::array<std::uint32_t, 3> arms{kNone, kNone, kNone};    // the link to each
  std::array<std::uint32_t, 3> across{kNone, kNone, kNone};  // the link between the other two
};

struct Layout {
  struct Place {
    std::uint32_t component = kNone;  // before any removal; none for a spin with no link
    std::uint32_t piece = kNone;
    Vertex vertex = 0;
    bool is_removed = false;
  };

  // Whether only a path gives the link's mean. Between components it is 0, since each can be flipped alone.
  [[nodiscard]] bool is_distant(const Network& network, std::size_t link) const;

  std::vector<bool> free;   // for each unit
  std::vector<bool> links;  // and after those of the network, the ones that removals add
  std::vector<Removal> removals;
  std::vector<Piece> pieces;
  std::vector<Place> places;  // for each unit, and last for the bias
};

enum class Surfaces : std::uint8_t { Plane, PlaneOrTorus };

struct Demands {
  std::vector<bool> free;
  std::vector<bool> links;     // that are not 0
  std::vector<bool> measured;  // links whose means will be asked for; empty if none
  Surfaces surfaces = Surfaces::PlaneOrTorus;
};

// Has all edges between free units if it can, since those of weight 0 may complete a torus and are then
// measured at no cost. Nothing if some piece fits no surface.
std::optional<Layout> lay_out(const Network& network, const Demands& demands);

}  // namespace bmc::planar
