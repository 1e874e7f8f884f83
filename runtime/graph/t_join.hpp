#pragma once

#include "runtime/graph/dart_graph.hpp"
#include "runtime/parallel/job.hpp"

namespace bmc {

// Marks the lightest set of edges that meets just the `odd` vertices an odd number of times. The graph is
// connected, and the lengths are at least 0 and add up to at most kMostLength.
inline constexpr double kMostLength = 0x1p59;
std::vector<bool> lightest_t_join(const DartGraph& graph, std::vector<std::int64_t> lengths,
                                  const std::vector<Vertex>& odd, const Job& job);

}  // namespace bmc
