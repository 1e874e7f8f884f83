#pragma once

#include "compiler/plot/svg.hpp"
#include "runtime/model/network.hpp"

namespace bmc::plot {

// Units as labelled dots, with strong edges drawn short and thick, and negative ones red and dashed.
Drawing draw_network(const Network& network);

}  // namespace bmc::plot
