#pragma once

#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {

// No machine holds a table this wide, so beyond it only the quick heuristics are tried.
inline constexpr std::uint32_t kWidestSearched = 40;

// Whether some part of the graph is so wide that no order of the whole could come within that width. It is
// quick however wide the whole is.
bool has_hopeless_part(const Graph& graph);

// The best order that the heuristics find, or `known` if that is better. The search takes time in
// proportion to the work it might save, and counts operations rather than seconds, so its result is fixed.
Order best_order(const Graph& graph, std::optional<std::vector<Vertex>> known = std::nullopt);

// Likewise, where each vertex has so many states. The work is then only roughly right.
Order best_order(const Graph& graph, std::span<const std::uint8_t> states,
                 std::optional<std::vector<Vertex>> known);

}  // namespace bmc::plan
