#include "runtime/solve/sample/forest.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>

#include "runtime/graph/components.hpp"

namespace bmc::gibbs {
namespace {

std::vector<bool> choose_members(const SpinSystem& system, RandomStream& random) {
  std::vector<std::pair<double, const Bond*>> ranked;
  for (const Bond& bond : system.bonds) ranked.emplace_back(std::abs(bond.weight) * random.uniform(), &bond);
  std::ranges::sort(ranked, std::greater{});
  std::vector<bool> members(system.size());
  std::vector<bool> tried(system.size());
  boost::disjoint_sets_with_storage<> trees(system.size());
  std::vector<std::size_t> touched;
  for (const auto& [rank, bond] : ranked) {
    for (const std::size_t spin : {bond->a, bond->b}) {
      if (tried[spin]) continue;
      tried[spin] = true;
      touched.clear();
      for (const SpinSystem::Link& link : system.links_of(spin)) {
        if (members[link.spin]) touched.push_back(trees.find_set(std::size_t{link.spin}));
      }
      std::ranges::sort(touched);
      if (std::ranges::adjacent_find(touched) != touched.end()) continue;
      members[spin] = true;
      for (const std::size_t tree : touched) trees.union_set(spin, tree);
    }
  }
  return members;
}

}  // namespace

Forest::Forest(const SpinSystem& system, RandomStream& random) {
  std::vector<bool> placed(system.size());
  for (const std::vector<Vertex>& tree :
       components(system, choose_members(system, random), &SpinSystem::Link::spin)) {
    for (const Vertex spin : tree) {
      for (const SpinSystem::Link& link : system[spin]) {
        if (placed[link.spin]) branches.push_back({spin, link});
      }
      placed[order.emplace_back(spin)] = true;
    }
  }
  std::ranges::reverse(branches);
  for (std::uint32_t spin = 0; spin < system.size(); ++spin) {
    if (!placed[spin]) order.push_back(spin);
  }
}

}  // namespace bmc::gibbs
