#pragma once

#include <cstdint>
#include <vector>

namespace bmc {

using Vertex = std::uint32_t;
using Graph = std::vector<std::vector<Vertex>>;  // each vertex's neighbours

}  // namespace bmc
