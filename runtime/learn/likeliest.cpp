#include "runtime/learn/likeliest.hpp"

namespace bmc::learn {

std::vector<Part> connected_parts(const Network& network, const Adjacency& adjacency,
                                  std::vector<bool> members) {
  std::vector<Part> parts;
  std::vector<UnitId> waiting;
  const auto reach = [&](UnitId unit) {
    if (members[unit]) waiting.push_back(unit);
    members[unit] = false;
  };
  for (UnitId first = 0; first < network.unit_count(); ++first) {
    if (!members[first]) continue;
    Part& part = parts.emplace_back();
    for (reach(first); !waiting.empty();) {
      const UnitId unit = waiting.back();
      waiting.pop_back();
      (network.roles[unit] == Role::Hidden ? part.hidden : part.outputs).push_back(unit);
      for (const Adjacency::Link& link : adjacency[unit]) reach(link.unit);
    }
  }
  return parts;
}

}  // namespace bmc::learn
