// A face is frustrated if it has an odd number of negative couplings, and then an odd number of its edges
// must be broken. The lightest such set of edges pairs off the frustrated faces.
#include <cmath>

#include "runtime/graph/t_join.hpp"
#include "runtime/solve/planar/spins.hpp"

namespace bmc::planar {

Signs best_bonds(const Surface& surface, std::span<const double> couplings, const Job& job) {
  double total = 0;
  for (const double coupling : couplings) total += std::abs(coupling);
  // Whole numbers make the proof exact. Their grid is finer than the last digit of the total.
  const int shift = total > 0 ? std::ilogb(kMostLength) - std::ilogb(total) - 1 : 0;
  std::vector<std::int64_t> lengths;
  for (const double coupling : couplings)
    lengths.push_back(std::llround(std::ldexp(std::abs(coupling), shift)));

  std::vector<Vertex> frustrated;
  for (Vertex face = 0; face < surface.face_count(); ++face) {
    bool is_odd = false;
    for (const Dart dart : surface.darts_of(face)) is_odd ^= couplings[dart / 2] < 0;
    if (is_odd) frustrated.push_back(face);
  }
  const std::vector<bool> broken =
      lightest_t_join({surface.face_count(), surface.face_of}, std::move(lengths), frustrated, job);
  Signs bonds;
  for (const double coupling : couplings) bonds.push_back(broken[bonds.size()] == (coupling < 0) ? 1 : -1);
  return bonds;
}

}  // namespace bmc::planar
