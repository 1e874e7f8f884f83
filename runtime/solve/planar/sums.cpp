// log Z, and correlations from the entries of the inverse matrix that lie within the fronts.
#include "runtime/solve/planar/paths.hpp"
#include "runtime/solve/planar/precision.hpp"
#include "runtime/support/compensated.hpp"

namespace bmc::planar {
namespace {

// For each edge, the probability that it is no wall: the derivative of log Pf by its 1.
template <typename Real>
class Chances {
 public:
  Chances(const Factorisation<Real>& factors, Run& run)
      : of_edges(factors.tree.edges.size()), factors_(factors), tree_(factors.tree), run_(run) {
    const Front& root = tree_.fronts.back();
    Square<Real> derivatives(root.size);
    const std::span seam = tree_.seam();
    std::vector<Real> on_seam(seam.size());
    for (const auto& sector : factors.sectors) {
      for (std::size_t row = 0; row < root.rim(); ++row) {
        for (std::size_t column = 0; column < root.rim(); ++column)
          add_product(derivatives[root.inner + row][root.inner + column], sector.share,
                      sector.derivatives[row][column]);
      }
      for (std::size_t at = 0; at < seam.size(); ++at) {
        add_product(on_seam[at], sector.share * Real{sector.sign_of(factors.surface.loops[seam[at]])},
                    sector.derivatives[2 * at][(2 * at) + 1]);
      }
    }
    for (std::size_t at = 0; at < seam.size(); ++at) of_edges[seam[at]] = to_double(on_seam[at]);
    descend(tree_.root(), derivatives);
  }

  std::vector<double> of_edges;

 private:
  void descend(std::uint32_t index, Square<Real>& derivatives) {
    const Front& front = tree_.fronts[index];
    differentiate(derivatives, front.inner, factors_.multipliers(index), run_);
    for (std::size_t row = 0; row < front.inner; row += 2)
      of_edges[tree_.edges[front.first_rank + (row / 2)]] = to_double(derivatives[row][row + 1]);
    if (front.is_leaf()) return;
    Square<Real> below;
    for (const std::uint32_t child : tree_.children(index)) {
      const Front& part = tree_.fronts[child];
      const std::span places = tree_.places_of(part);
      below.reset(part.size);
      for (std::size_t a = 0; a < places.size(); ++a) {
        std::ranges::transform(
            places, below[part.inner + a] + part.inner,
            [from = derivatives[places[a]]](std::uint32_t place) -> const Real& { return from[place]; });
      }
      descend(child, below);
    }
  }

  const Factorisation<Real>& factors_;
  const Dissection& tree_;
  Run& run_;
};

// The correlations, and last log Z.
template <typename Real>
std::vector<double> sum_in(const Walls& walls, bool of_edges, std::span<const VertexPair> pairs, Run& run) {
  const Spins& spins = walls.spins;
  const Factorisation<Real> factors(walls, root_weights<Real>(walls),
                                    of_edges || !pairs.empty() ? Keep::Multipliers : Keep::Nothing, run);
  std::vector<double> results;
  if (of_edges) {
    results = Chances(factors, run).of_edges;
    results.resize(spins.surface.graph.edge_count());
    for (std::size_t edge = 0; edge < results.size(); ++edge)
      results[edge] = walls.reference[edge] * ((2 * results[edge]) - 1);
  }
  while (!pairs.empty()) {
    const std::size_t count =
        std::ranges::find_if(pairs, [&](VertexPair pair) { return pair.first != pairs[0].first; }) -
        pairs.begin();
    Paths(walls, factors, run).measure(pairs.first(count), results);
    pairs = pairs.subspan(count);
  }
  Compensated log_z{M_LN2};
  for (std::size_t edge = 0; edge < spins.couplings.size(); ++edge)
    log_z += walls.bond(edge) / spins.temperature;
  results.push_back((log_z += to_double(factors.log_sum)).value());
  return results;
}

}  // namespace

Sums sum_states(const Spins& spins, bool of_edges, std::span<const VertexPair> pairs) {
  const std::size_t count = (of_edges ? spins.surface.graph.edge_count() : 0) + pairs.size();
  const double size = size_of(spins);
  Checked checked = calculate(spins, {[&](const Walls& walls, Run& run) {
                                        return in_numbers_of(run, [&]<typename Real>(const Real& /*zero*/) {
                                          return sum_in<Real>(walls, of_edges, pairs, run);
                                        });
                                      },
                                      [&](std::size_t index, double /*result*/) {
                                        // The noise in one number may be small by luck, so log Z gets a wide
                                        // margin.
                                        return index == count ? 1e-12 * size / 32 : tolerance_of_chance(size);
                                      },
                                      spins.dissection.scratch + (count > 0 ? spins.dissection.factors : 0)});
  const double log_z = checked.results.back();
  checked.results.pop_back();
  for (double& correlation : checked.results) correlation = std::clamp(correlation, -1.0, 1.0);
  return {log_z, std::move(checked.results), checked.bits};
}

}  // namespace bmc::planar
