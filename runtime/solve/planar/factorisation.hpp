// The sum over all sets of walls, front by front.
//
// An edge's pivot is the sum with that edge free to be a wall, over the sum without. So it is at least 1, and
// no pivots need be sought. On the torus the seam is left to the end. There, four Pfaffians with the signs of
// its two loops turned either way add up to just those walls that part the torus in two.
#pragma once

#include <bit>

#include "runtime/solve/planar/skew.hpp"
#include "runtime/solve/planar/spins.hpp"

namespace bmc::planar {

// Rounding has done something that cannot be right.
struct LostPrecision {};

// A wall is an edge whose s s' differs from that of the reference. The nearer this is to a ground state, the
// fewer digits cancel.
struct Walls {
  [[nodiscard]] double bond(std::size_t edge) const { return spins.couplings[edge] * reference[edge]; }

  const Spins& spins;
  Signs reference;
};

// The root of a wall's weight. Its rounding only amounts to that of J / T, so a double will do.
template <typename Real>
Real root_weight(double bond, double temperature) {
  constexpr double kMostExponent = 1e9;
  const double log = -bond / temperature;
  if (std::abs(log) < 700) return Real{std::exp(log)};
  const double exponent = std::clamp(std::round(log / M_LN2), -kMostExponent, kMostExponent);
  return scaled(Real{std::exp(std::min(1.0, log - (exponent * M_LN2)))}, static_cast<int>(exponent));
}

template <typename Real>
std::vector<Real> root_weights(const Walls& walls) {
  std::vector<Real> roots;
  roots.reserve(walls.reference.size());
  for (std::size_t edge = 0; edge < walls.reference.size(); ++edge)
    roots.push_back(root_weight<Real>(walls.bond(edge), walls.spins.temperature));
  return roots;
}

enum class Keep : std::uint8_t { Nothing, Multipliers, Rims };

template <typename Real>
class Factorisation {
 public:
  // One way to turn the signs of the loops.
  struct Sector {
    [[nodiscard]] double sign_of(std::uint8_t loops) const {
      return std::popcount(turned & loops) % 2 == 0 ? 1 : -1;
    }

    unsigned turned = 0;
    Real share;                // of the sum
    Square<Real> derivatives;  // by the entries of the seam, if anything is kept
  };

  Factorisation(const Walls& walls, std::vector<Real> roots, Keep keep, Run& run)
      : surface(walls.spins.surface),
        tree(walls.spins.dissection),
        roots_(std::move(roots)),
        keep_(keep),
        rims_(tree.fronts.size()),
        multipliers_(keep == Keep::Multipliers ? tree.fronts.size() : 1) {
    Square<Real> matrix;
    log_sum = factorise(tree.root(), matrix, run);
    close_seam(walls, run);
  }

  [[nodiscard]] Block<const Real> multipliers(std::uint32_t front) const {
    return {multipliers_[front].data(), tree.fronts[front].size};
  }

  // A front before its elimination, without the 1 of each edge. Its children's rims must still be there.
  void assemble(std::uint32_t index, Square<Real>& matrix) const {
    const Front& front = tree.fronts[index];
    matrix.reset(front.size);
    if (!front.is_leaf()) {
      for (const std::uint32_t child : tree.children(index)) {
        const std::span places = tree.places_of(tree.fronts[child]);
        const Real* entry = rims_[child].data();
        for (std::size_t a = 0; a < places.size(); ++a) {
          Real* row = matrix[places[a]];
          for (std::size_t b = a + 1; b < places.size(); ++b) row[places[b]] = *entry++;
        }
      }
    }
    for (const std::uint32_t face : std::span(tree.faces).subspan(front.first_face, front.face_count)) {
      const std::span darts = surface.darts_of(face);
      for (std::size_t a = 0; a < darts.size(); ++a) {
        for (std::size_t b = a + 1; b < darts.size(); ++b) {
          const Real entry = roots_[darts[a] / 2] * roots_[darts[b] / 2];
          matrix[tree.leaf_rows[darts[a]]][tree.leaf_rows[darts[b]]] = entry;
          matrix[tree.leaf_rows[darts[b]]][tree.leaf_rows[darts[a]]] = -entry;
        }
      }
    }
  }

  const Surface& surface;
  const Dissection& tree;
  Real log_sum{};
  std::vector<Sector> sectors;  // on the plane, only one

 private:
  static constexpr int kLeastBitsLeft =
      35;  // once the sectors have cancelled; fewer could not pass the check

  Real factorise(std::uint32_t index, Square<Real>& matrix, Run& run) {
    const Front& front = tree.fronts[index];
    Real below{};
    if (!front.is_leaf()) {
      for (const std::uint32_t child : tree.children(index)) below = below + factorise(child, matrix, run);
    }
    assemble(index, matrix);
    if (!front.is_leaf() && keep_ != Keep::Rims) {
      for (const std::uint32_t child : tree.children(index)) rims_[child] = std::vector<Real>();
    }
    std::vector<Real>& multipliers = multipliers_[keep_ == Keep::Multipliers ? index : 0];
    multipliers.resize(std::max(multipliers.size(), std::size_t{front.inner} * front.size));
    Real own{};
    eliminate(matrix, front.inner, {multipliers.data(), front.size}, run,
              [&](std::size_t, const Real& entry) {
                if (!(to_double(entry) > -0.5)) throw LostPrecision{};
                Real pivot = entry + Real{1.0};
                own = own + logarithm(pivot);
                return pivot;
              });
    std::vector<Real>& rim = rims_[index];
    rim.reserve(front.rim() * front.rim() / 2);
    for (std::size_t row = front.inner; row < front.size; ++row)
      rim.insert(rim.end(), matrix[row] + row + 1, matrix[row] + front.size);
    return below + own;
  }

  // A state has s s' = -1 on an even number of each loop's edges. That picks the walls that cross a loop an
  // odd number of times if the reference has not, and otherwise an even number.
  void close_seam(const Walls& walls, Run& run) {
    const std::span seam = tree.seam();
    std::uint8_t odd_loops = 0;
    for (const std::uint32_t edge : seam) odd_loops ^= walls.reference[edge] < 0 ? surface.loops[edge] : 0;
    sectors.resize(seam.empty() ? 1 : 4);
    std::vector<PivotedPfaffian<Real>> pfaffians;
    int exponent = std::numeric_limits<int>::min();
    for (Sector& sector : sectors) {
      sector.turned = pfaffians.size();
      Square<Real> matrix(2 * seam.size());
      const Real* entry = rims_.back().data();
      for (std::size_t row = 0; row < matrix.size(); ++row) {
        for (std::size_t column = row + 1; column < matrix.size(); ++column) matrix[row][column] = *entry++;
      }
      double sign = sector.sign_of(odd_loops);
      for (std::size_t at = 0; at < seam.size(); ++at) {
        const double own = sector.sign_of(surface.loops[seam[at]]);
        matrix[2 * at][(2 * at) + 1] = matrix[2 * at][(2 * at) + 1] + Real{own};
        sign *= own;
      }
      const Scaled<Real>& value = pfaffians.emplace_back(std::move(matrix), run).value;
      sector.share = value.mantissa * Real{sign};
      exponent = std::max(exponent, value.exponent);
    }
    Real sum{};
    for (Sector& sector : sectors) {
      sector.share = scaled(sector.share, pfaffians[sector.turned].value.exponent - exponent);
      run.noise.shake(&sector.share, 1);
      sum = sum + sector.share;
    }
    if (magnitude(sum) < magnitude(scaled(Real{1.0}, kLeastBitsLeft - run.noise.bits())))
      throw LostPrecision{};
    for (Sector& sector : sectors) {
      sector.share = sector.share / sum;
      if (keep_ != Keep::Nothing) sector.derivatives = pfaffians[sector.turned].derivatives(run);
    }
    log_sum =
        log_sum + logarithm(sum) + Real{(exponent * M_LN2) - std::log(static_cast<double>(sectors.size()))};
  }

  std::vector<Real> roots_;
  Keep keep_;
  std::vector<std::vector<Real>> rims_;  // what each front leaves to its parent: the part above the diagonal
  std::vector<std::vector<Real>> multipliers_;
};

}  // namespace bmc::planar
