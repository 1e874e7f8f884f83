#include "runtime/learn/likeliest.hpp"

#include "runtime/graph/components.hpp"

namespace bmc::learn {

std::vector<Part> connected_parts(const Network& network, const Adjacency& adjacency,
                                  std::vector<bool> members) {
  std::vector<Part> parts;
  for (const auto& units : components(adjacency, std::move(members), &Adjacency::Link::unit)) {
    Part& part = parts.emplace_back();
    for (const UnitId unit : units)
      (network.roles[unit] == Role::Hidden ? part.hidden : part.outputs).push_back(unit);
  }
  return parts;
}

}  // namespace bmc::learn
