// A network as the text of a .bm file.
#pragma once

#include <string>

#include "runtime/model/network.hpp"

namespace bmc {

// How the language refers to the unit.
std::string unit_source(const Network& network, UnitId unit);

// A complete file that reads back as the same network, bit for bit. `comment` may have several lines.
std::string network_source(const Network& network, std::string_view comment = "");

// From the comments that network_source puts at the top.
Origin origin_in(std::string_view source);

}  // namespace bmc
