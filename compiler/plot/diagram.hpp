// What a picture of a network shows, whether as lines or as an image.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/model/network.hpp"

namespace bmc::plot {

// A unit, or from unit_count() on a junction, where the links of a term in three or more units meet.
using Node = std::uint32_t;

struct Link {
  enum class Kind : std::uint8_t {
    Untrained,  // the file gives it no value
    Positive,
    Negative,
    Table,  // several terms or forbidden products; its size is their largest weight, or infinite
  };
  Node a = 0;  // a unit, and less than b
  Node b = 0;
  Kind kind = Kind::Untrained;
  double size = 0;
};

struct Diagram {
  // Leaves out the weights that are 0.
  explicit Diagram(const Network& shown);

  const Network& network;
  std::vector<Link> links;    // those of one junction are consecutive
  std::vector<Node> nodes;    // that have links, ascending
  std::vector<UnitId> alone;  // the other units
  std::vector<bool> swapped;  // for each unit, whether it is hidden and shown with on and off exchanged
  bool signs_hidden = false;  // whether any unit could have been
  double full_size = 0;       // the end of the scale, or 0 if no link has a size
  bool clipped = false;       // whether some sizes are beyond it

  [[nodiscard]] bool is_unit(Node node) const { return node < network.unit_count(); }
  [[nodiscard]] bool has(Link::Kind kind) const {
    return std::ranges::find(links, kind, &Link::kind) != links.end();
  }
  [[nodiscard]] std::size_t place_of(Node node) const {
    return std::ranges::lower_bound(nodes, node) - nodes.begin();
  }

  // From 0 to 1.
  [[nodiscard]] double strength(const Link& link) const;

  // Shortened, and starred if the unit is swapped.
  [[nodiscard]] std::string label(UnitId unit) const;

  // A weight on the scale, from -1 to 1 of its full size.
  [[nodiscard]] std::string scale_label(double fraction) const;

  // The two-dimensional array that holds all the nodes, if each link joins neighbours in it. Or null.
  [[nodiscard]] const Declaration* lattice() const;
};

// The shorter way from one index to another, on a ring of that extent.
int ring_step(std::uint32_t from, std::uint32_t to, std::uint32_t extent);

}  // namespace bmc::plot
