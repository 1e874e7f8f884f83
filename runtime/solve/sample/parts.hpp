// Divides a system's units into parts that no term joins.
#pragma once

#include <cstddef>

#include "runtime/graph/graph.hpp"

namespace bmc::gibbs {

// The part of each vertex. Small components share the last. Empty unless at least two are large.
std::vector<std::size_t> assign_parts(const Graph& graph);

}  // namespace bmc::gibbs
