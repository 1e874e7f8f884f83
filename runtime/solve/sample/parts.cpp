#include "runtime/solve/sample/parts.hpp"

#include <boost/pending/disjoint_sets.hpp>
#include <map>

namespace bmc::gibbs {

std::vector<Part> independent_parts(const SpinSystem& whole) {
  constexpr std::size_t kLarge = 16;  // spins; with fewer, resampling would cost more than sweeping
  constexpr std::size_t kMostParts = 256;
  boost::disjoint_sets_with_storage<> components(whole.size());
  for (const Bond& bond : whole.bonds) {
    if (bond.weight != 0) components.union_set(std::size_t{bond.a}, std::size_t{bond.b});
  }
  std::vector<std::size_t> sizes(whole.size());
  for (std::size_t spin = 0; spin < whole.size(); ++spin) ++sizes[components.find_set(spin)];
  std::map<std::size_t, std::size_t> part_of_root;
  for (std::size_t root = 0; root < sizes.size() && part_of_root.size() < kMostParts; ++root) {
    if (sizes[root] >= kLarge) part_of_root.emplace(root, part_of_root.size());
  }
  if (part_of_root.size() < 2) return {};

  struct Terms {
    std::vector<std::uint32_t> spins;
    std::vector<double> fields;
    std::vector<Bond> bonds;
  };
  std::vector<Terms> terms(part_of_root.size() + 1);
  const auto terms_at = [&](std::size_t spin) -> Terms& {
    const auto found = part_of_root.find(components.find_set(spin));
    return found != part_of_root.end() ? terms[found->second] : terms.back();
  };
  std::vector<std::uint32_t> place(whole.size());
  for (std::uint32_t spin = 0; spin < whole.size(); ++spin) {
    Terms& own = terms_at(spin);
    place[spin] = own.spins.size();
    own.spins.push_back(spin);
    own.fields.push_back(whole.fields[spin]);
  }
  for (const Bond& bond : whole.bonds) {
    if (bond.weight != 0) terms_at(bond.a).bonds.push_back({place[bond.a], place[bond.b], bond.weight});
  }
  std::vector<Part> parts;
  for (Terms& own : terms) {
    if (!own.spins.empty())
      parts.push_back({{std::move(own.fields), std::move(own.bonds)}, std::move(own.spins)});
  }
  return parts;
}

}  // namespace bmc::gibbs
