#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/solve/sample/sweep.hpp"

namespace bmc::gibbs {

SpinSystem::SpinSystem(std::vector<double> spin_fields, std::vector<Bond> spin_bonds)
    : fields(std::move(spin_fields)),
      bonds(std::move(spin_bonds)),
      first_link(size() + 1),
      links(2 * bonds.size()) {
  std::vector<double> field_all_off = fields;
  std::vector<double> at_spin;
  for (const double field : fields) {
    at_spin.push_back(std::abs(field));
    largest_at_spin = std::max(largest_at_spin, at_spin.back());
    magnitude += std::abs(field);
    exponent_all_off -= field;
  }
  for (const Bond& bond : bonds) {
    magnitude += std::abs(bond.weight);
    exponent_all_off += bond.weight;
    for (const std::uint32_t spin : {bond.a, bond.b}) {
      field_all_off[spin] -= bond.weight;
      largest_at_spin = std::max(largest_at_spin, at_spin[spin] += std::abs(bond.weight));
      ++first_link[spin + 1];
    }
  }
  scale = std::ldexp(1.0, std::max(0, std::ilogb(1 + magnitude) - 60));
  for (const double field : field_all_off) log_odds_all_off.push_back(static_cast<float>(2 * field / scale));

  std::partial_sum(first_link.begin(), first_link.end(), first_link.begin());
  std::vector<std::uint32_t> next = first_link;
  for (const Bond& bond : bonds) {
    const auto pull = static_cast<float>(4 * bond.weight / scale);
    links[next[bond.a]++] = {bond.b, pull};
    links[next[bond.b]++] = {bond.a, pull};
  }
}

}  // namespace bmc::gibbs
