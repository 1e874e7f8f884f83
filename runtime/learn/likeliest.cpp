#include "runtime/learn/likeliest.hpp"

#include <algorithm>

#include "runtime/graph/components.hpp"

namespace bmc::learn {
namespace {

// A path through the members of each product joins them as well as all their pairs would.
std::vector<std::vector<UnitId>> paths_through_products(const Network& network,
                                                        const std::vector<bool>& members) {
  std::vector<std::vector<UnitId>> neighbours(network.unit_count());
  const auto join = [&](const Product& product) {
    for (UnitId last = kNone; const Literal literal : product) {
      if (!members[literal.unit]) continue;
      if (last != kNone) {
        neighbours[last].push_back(literal.unit);
        neighbours[literal.unit].push_back(last);
      }
      last = literal.unit;
    }
  };
  for (const Edge& edge : network.edges) join({{edge.a}, {edge.b}});
  for (const Term& term : network.terms) join(term.literals);
  std::ranges::for_each(network.forbidden, join);
  return neighbours;
}

}  // namespace

std::vector<Part> connected_parts(const Network& network, const Adjacency& adjacency,
                                  std::vector<bool> members) {
  const auto found = network.is_ising() ? components(adjacency, std::move(members), &Adjacency::Link::unit)
                                        : components(paths_through_products(network, members), members);
  std::vector<Part> parts;
  for (const auto& units : found) {
    Part& part = parts.emplace_back();
    for (const UnitId unit : units)
      (network.roles[unit] == Role::Hidden ? part.hidden : part.outputs).push_back(unit);
  }
  return parts;
}

}  // namespace bmc::learn
