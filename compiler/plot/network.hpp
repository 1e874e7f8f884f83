// Pictures of networks. They need no plan, so they are quick for any network.
#pragma once

#include "compiler/plot/svg.hpp"
#include "runtime/model/network.hpp"

namespace bmc::plot {

// As dots and lines, or as a heat map where lines would hide each other. Weights of 0 are left out, and so
// are the units that have no others, which a caption names.
Drawing draw_network(const Network& network);

// That drawing as a whole file, with no title.
std::string network_svg(const Network& network);

}  // namespace bmc::plot
