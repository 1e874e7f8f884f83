// A phase of a network as spins with no field. The bias is one more spin, and each field a coupling to it.
#pragma once

#include "runtime/model/network.hpp"
#include "runtime/solve/planar/dissection.hpp"

namespace bmc::planar {

// A unit's value is middle + half times its spin. A clamped unit has no half.
struct Recoding {
  Recoding(const Network& network, double clamp);

  double middle;
  double half;
};

// -H = constant + the sum of J s s' over the *links*: the network's edges, and then each unit's to the bias.
struct SpinForm {
  // `clamps` is NaN where a unit is free.
  SpinForm(const Network& network, std::span<const double> clamps, const double* params);

  [[nodiscard]] std::vector<bool> nonzero() const;

  double constant = 0;
  std::vector<double> couplings;
};

// The links that can be other than 0 with these units free: at any parameters, or at the network's own.
std::vector<bool> possible_links(const Network& network, const std::vector<bool>& free, bool at_any_params);

// A connected part of the spins.
struct Piece {
  Surface surface;
  Dissection dissection;
  std::vector<std::uint32_t> links;  // for each edge of its graph
};

struct Layout {
  struct Place {
    std::uint32_t piece = kNone;  // none for a spin with no link
    Vertex vertex = 0;
  };

  std::vector<bool> links;
  std::vector<Piece> pieces;
  std::vector<Place> places;  // for each unit, and last for the bias
};

enum class Surfaces : std::uint8_t { Plane, PlaneOrTorus };

// Has the `needed` links, and if it can all other edges between free units, since they may complete a torus
// and are then measured at no cost. Nothing if some piece fits no such surface.
std::optional<Layout> lay_out(const Network& network, const std::vector<bool>& free,
                              const std::vector<bool>& needed, Surfaces surfaces);

}  // namespace bmc::planar
