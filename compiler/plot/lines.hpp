#pragma once

#include "compiler/plot/diagram.hpp"
#include "compiler/plot/svg.hpp"

namespace bmc::plot {

// Units as dots and links as lines whose widths are their sizes, with a legend.
Drawing draw_lines(const Diagram& diagram);

}  // namespace bmc::plot
