#pragma once

#include "compiler/plot/layout.hpp"

namespace bmc::plot {

// Writes each unit's name beside its dot, on the side where it hides the least.
std::string draw_labels(const Diagram& diagram, const std::vector<Point>& places, double radius);

}  // namespace bmc::plot
