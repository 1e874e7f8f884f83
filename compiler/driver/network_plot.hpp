#pragma once

#include "compiler/driver/plot.hpp"
#include "runtime/model/network.hpp"

namespace bmc::driver {

// Units as labelled dots, with strong edges drawn short and thick, and negative ones red and dashed.
Drawing draw_network(const Network& network);

}  // namespace bmc::driver
