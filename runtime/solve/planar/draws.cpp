// Decides the walls from the root down, each front given those on its rim (Thomas and Middleton, "Exact
// algorithm for sampling the two-dimensional Ising spin glass").
#include "runtime/solve/planar/precision.hpp"
#include "runtime/solve/planar/tasks.hpp"

namespace bmc::planar {
namespace {

template <typename Real>
class Draw {
 public:
  // Writes for each edge the probability of what it became, negated for a wall.
  Draw(const Factorisation<Real>& factors, std::uint64_t seed, const Run& run, double* outcomes)
      : factors_(factors), tree_(factors.tree), random_(seed), run_(run), outcomes_(outcomes) {}

  void decide_all() { decide(tree_.root(), decide_seam()); }

 private:
  // Returns whether the edge becomes a wall.
  bool toss(std::uint32_t edge, const Real& chance_of_none) {
    const bool is_wall = random_.uniform() >= to_double(chance_of_none);
    outcomes_[edge] = to_double(is_wall ? chance_of_none - Real{1.0} : chance_of_none);
    return is_wall;
  }

  // Each chance on the seam is a sum over the sectors, whose shares change with every choice. Once the seam
  // is fixed, they differ only in sign. Returns the root's rows that are walls.
  std::vector<std::uint32_t> decide_seam() {
    const std::span seam = tree_.seam();
    auto sectors = factors_.sectors;
    std::vector<Square<Real>> multipliers(sectors.size(), Square<Real>(2 * seam.size()));
    // A sector that vanishes would leave only rounding errors. Moving it this far costs half the digits.
    const Real least = scaled(run_.noise.template tiny<Real>(), run_.noise.bits() / 2);
    std::vector<std::uint32_t> walls;
    for (std::uint32_t row = 0; row < 2 * seam.size(); row += 2) {
      run_.job.throw_if_cancelled();
      const auto sign_in = [&](const auto& sector) {
        return Real{sector.sign_of(factors_.surface.loops[seam[row / 2]])};
      };
      Real chance{};
      for (auto& sector : sectors) {
        update_rows(sector.derivatives, multipliers[sector.turned].block(), 0, row, row, 2);
        run_.noise.shake(sector.derivatives[row] + row + 1, 1);
        add_product(chance, sector.share * sign_in(sector), sector.derivatives[row][row + 1]);
      }
      const bool is_wall = toss(seam[row / 2], chance);
      if (is_wall)
        walls.insert(walls.end(), {tree_.fronts.back().inner + row, tree_.fronts.back().inner + row + 1});
      for (auto& sector : sectors) {
        Real pivot = sector.derivatives[row][row + 1] - (is_wall ? sign_in(sector) : Real{});
        if (magnitude(pivot) < magnitude(least) && row + 4 < 2 * seam.size()) pivot = least;
        if (magnitude(pivot) == magnitude(Real{})) pivot = run_.noise.template tiny<Real>();
        sector.share = sector.share * sign_in(sector) * pivot / (is_wall ? chance - Real{1.0} : chance);
        take_pair(sector.derivatives, row, pivot, multipliers[sector.turned].block(), run_);
      }
    }
    return walls;
  }

  // `walls` has the rows of the front's rim that are walls; the other rows drop out of its matrix.
  void decide(std::uint32_t index, const std::vector<std::uint32_t>& walls) {
    const Front& front = tree_.fronts[index];
    if (walls.size() % 2 != 0) throw LostPrecision{};
    std::vector<bool> is_wall(front.size);
    for (const std::uint32_t row : walls) is_wall[row] = true;

    // Fixing an edge changes the derivatives of the others just as eliminating it would.
    Square<Real> derivatives = derivatives_given(index, walls);
    Square<Real> multipliers(front.inner);
    eliminate(derivatives, front.inner, multipliers.block(), run_, [&](std::size_t row, const Real& chance) {
      is_wall[row] = is_wall[row + 1] = toss(tree_.edges[front.first_rank + (row / 2)], chance);
      return is_wall[row] ? chance - Real{1.0} : chance;
    });
    if (front.is_leaf()) return;
    for (const std::uint32_t child : tree_.children(index)) {
      std::vector<std::uint32_t> own;
      for (std::uint32_t row = tree_.fronts[child].inner;
           const std::uint32_t place : tree_.places_of(tree_.fronts[child])) {
        if (is_wall[place]) own.push_back(row);
        ++row;
      }
      decide(child, own);
    }
  }

  Square<Real> derivatives_given(std::uint32_t index, const std::vector<std::uint32_t>& walls) {
    const std::size_t inner = tree_.fronts[index].inner;
    factors_.assemble(index, whole_);
    const auto row_of = [&](std::size_t at) { return at < inner ? at : walls[at - inner]; };
    Square<Real> matrix(inner + walls.size());
    for (std::size_t a = 0; a < matrix.size(); ++a) {
      for (std::size_t b = a + 1; b < matrix.size(); ++b) matrix[a][b] = whole_[row_of(a)][row_of(b)];
    }
    for (std::size_t row = 0; row < inner; row += 2) matrix[row][row + 1] = matrix[row][row + 1] + Real{1.0};
    const Square<Real> all = PivotedPfaffian<Real>(std::move(matrix), run_).derivatives(run_);
    Square<Real> wanted(inner);
    for (std::size_t row = 0; row < inner; ++row) std::copy_n(all[row], inner, wanted[row]);
    return wanted;
  }

  const Factorisation<Real>& factors_;
  const Dissection& tree_;
  RandomStream random_;
  Run run_;
  double* outcomes_;
  Square<Real> whole_;
};

template <typename Real>
std::vector<double> draw_in(const Walls& walls, std::span<const std::uint64_t> seeds, Run& run) {
  const Factorisation<Real> factors(walls, root_weights<Real>(walls), Keep::Rims, run);
  const std::size_t edges = walls.reference.size();
  std::vector<double> outcomes(seeds.size() * edges);
  run_tasks(seeds.size(), [&](std::size_t draw) {
    BigFloat::set_precision(run.noise.bits());
    Draw(factors, seeds[draw], run, outcomes.data() + (draw * edges)).decide_all();
  });
  return outcomes;
}

}  // namespace

std::vector<Signs> draw_states(const Spins& spins, std::span<const std::uint64_t> seeds) {
  const double tolerance = tolerance_of_chance(size_of(spins));
  const Checked checked =
      calculate(spins, {[&](const Walls& walls, Run& run) {
                          return in_numbers_of(run, [&]<typename Real>(const Real& /*zero*/) {
                            return draw_in<Real>(walls, seeds, run);
                          });
                        },
                        [&](std::size_t /*index*/, double /*result*/) { return tolerance; },
                        (2 * spins.dissection.scratch) + spins.dissection.factors});
  std::vector<Signs> states;
  for (auto outcome = checked.results.begin(); outcome != checked.results.end();) {
    Signs bonds = checked.reference;
    for (std::int8_t& bond : bonds) bond = (*outcome++ < 0) == (bond < 0) ? 1 : -1;
    states.push_back(spins_of(spins.surface.graph, bonds));
  }
  return states;
}

}  // namespace bmc::planar
