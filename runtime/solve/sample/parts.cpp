#include "runtime/solve/sample/parts.hpp"

#include "runtime/graph/components.hpp"

namespace bmc::gibbs {

std::vector<std::size_t> assign_parts(const Graph& graph) {
  constexpr std::size_t kLarge = 16;  // units; with fewer, resampling would cost more than sweeping
  constexpr std::size_t kMostParts = 256;
  std::vector<std::vector<Vertex>> large = components(graph, std::vector(graph.size(), true));
  std::erase_if(large, [](const std::vector<Vertex>& units) { return units.size() < kLarge; });
  if (large.size() < 2) return {};
  large.resize(std::min(large.size(), kMostParts));
  std::vector<std::size_t> part_of(graph.size(), large.size());
  for (std::size_t part = 0; part < large.size(); ++part) {
    for (const Vertex unit : large[part]) part_of[unit] = part;
  }
  return part_of;
}

}  // namespace bmc::gibbs
