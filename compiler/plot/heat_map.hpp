#pragma once

#include "compiler/plot/diagram.hpp"
#include "compiler/plot/svg.hpp"

namespace bmc::plot {

// Weights as colours, with a scale: in their places in a lattice, as a tile for each unit that a
// two-dimensional array feeds, or else as a matrix. The file stays small however many there are.
Drawing draw_heat_map(const Diagram& diagram);

}  // namespace bmc::plot
