#include "runtime/solve/sample/clusters.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::gibbs {
namespace {

std::vector<Clusters::Tie> ties_of(const SpinSystem& system) {
  std::vector<Clusters::Tie> ties;
  const auto add = [&](std::uint32_t a, std::uint32_t b, double weight) {
    if (weight != 0)
      ties.push_back({std::min(a, b), std::max(a, b), 2 * std::abs(weight), weight < 0 ? ~Word{0} : 0});
  };
  for (const Bond& bond : system.bonds) add(bond.a + 1, bond.b + 1, bond.weight);
  for (std::uint32_t spin = 0; spin < system.size(); ++spin) add(0, spin + 1, system.fields[spin]);
  return ties;
}

}  // namespace

Clusters::Clusters(std::size_t units, std::vector<Tie> all_ties)
    : vertices(units + 1), ties(std::move(all_ties)) {
  std::ranges::stable_sort(ties, {}, &Tie::high);
  for (const Tie& tie : ties) scale = std::max(scale, tie.strength);
  for (const Tie& tie : ties) strengths.push_back(static_cast<float>(tie.strength / scale));
  strengths.resize(ties.size() + kChainsInWord);
}

Clusters::Clusters(const SpinSystem& system) : Clusters(system.size(), ties_of(system)) {}

}  // namespace bmc::gibbs
