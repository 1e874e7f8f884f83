// Where a diagram's nodes go.
#pragma once

#include <complex>

#include "compiler/plot/diagram.hpp"

namespace bmc::plot {

using Point = std::complex<double>;

// A place for each of the diagram's nodes, between 0 and `room`. Their least coordinates are 0.
std::vector<Point> layout(const Diagram& diagram, Point room);

// The greatest coordinates.
Point extent_of(const std::vector<Point>& places);

}  // namespace bmc::plot
