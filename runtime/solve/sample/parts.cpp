#include "runtime/solve/sample/parts.hpp"

#include "runtime/graph/components.hpp"

namespace bmc::gibbs {

std::vector<Part> independent_parts(const SpinSystem& whole) {
  constexpr std::size_t kLarge = 16;  // spins; with fewer, resampling would cost more than sweeping
  constexpr std::size_t kMostParts = 256;
  Graph graph(whole.size());
  for (const Bond& bond : whole.bonds) {
    if (bond.weight == 0) continue;
    graph[bond.a].push_back(bond.b);
    graph[bond.b].push_back(bond.a);
  }
  std::vector<std::vector<Vertex>> large = components(graph, std::vector(whole.size(), true));
  std::erase_if(large, [](const std::vector<Vertex>& spins) { return spins.size() < kLarge; });
  if (large.size() < 2) return {};
  large.resize(std::min(large.size(), kMostParts));
  std::vector<std::size_t> part_of(whole.size(), large.size());
  for (std::size_t part = 0; part < large.size(); ++part) {
    for (const Vertex spin : large[part]) part_of[spin] = part;
  }

  struct Terms {
    std::vector<std::uint32_t> spins;
    std::vector<double> fields;
    std::vector<Bond> bonds;
  };
  std::vector<Terms> terms(large.size() + 1);
  std::vector<std::uint32_t> place(whole.size());
  for (std::uint32_t spin = 0; spin < whole.size(); ++spin) {
    Terms& own = terms[part_of[spin]];
    place[spin] = own.spins.size();
    own.spins.push_back(spin);
    own.fields.push_back(whole.fields[spin]);
  }
  for (const Bond& bond : whole.bonds) {
    if (bond.weight != 0) terms[part_of[bond.a]].bonds.push_back({place[bond.a], place[bond.b], bond.weight});
  }
  std::vector<Part> parts;
  for (Terms& own : terms) {
    if (!own.spins.empty())
      parts.push_back({{std::move(own.fields), std::move(own.bonds)}, std::move(own.spins)});
  }
  return parts;
}

}  // namespace bmc::gibbs
