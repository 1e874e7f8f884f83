// The derivatives of log Z by 1 / T, from one factorisation in Taylor series.
#include "runtime/solve/planar/precision.hpp"
#include "runtime/support/compensated.hpp"

namespace bmc::planar {
namespace {

// With energies in multiples of `unit`, so that their squares stay in range.
template <typename Real>
std::vector<double> moments_in(const Walls& walls, std::span<const Coupling> couplings, double unit,
                               Run& run) {
  std::vector<Series<Real>> roots;
  Compensated mean;
  Compensated variance;
  for (const Real& root : root_weights<Real>(walls)) {
    const double bond = walls.reference[roots.size()] * couplings[roots.size()].slope / unit;
    const double bend = walls.reference[roots.size()] * couplings[roots.size()].curvature / unit / unit;
    const Real slope = root * Real{-bond};
    roots.emplace_back(root, slope, (slope * Real{-bond / 2}) + (root * Real{-bend / 2}));
    mean += bond;
    variance += bend;
  }
  const Series<Real> log = Factorisation<Series<Real>>(walls, std::move(roots), Keep::Nothing, run).log_sum;
  return {(mean += to_double(log.slope)).value(), (variance += 2 * to_double(log.bend)).value()};
}

}  // namespace

std::array<double, 2> thermal_derivatives(const Spins& spins, std::span<const Coupling> couplings) {
  double largest = 0;
  for (const Coupling& each : couplings)
    largest = std::max({largest, std::abs(each.slope), std::sqrt(std::abs(each.curvature))});
  const double unit = scaled(1.0, exponent_of(largest));
  const auto size = static_cast<double>(spins.surface.graph.edge_count());
  // A variance of almost 0 need only give the heat capacity, which is it over T^2, to so much for each edge.
  const double least_variance = 1e-12 * size * std::clamp(std::pow(spins.temperature / unit, 2), 1e-100, 1.0);
  const Checked checked =
      calculate(spins, {[&](const Walls& walls, Run& run) {
                          return in_numbers_of(run, [&]<typename Real>(const Real& /*zero*/) {
                            return moments_in<Real>(walls, couplings, unit, run);
                          });
                        },
                        [&](std::size_t index, double result) {
                          return index == 0 ? 1e-10 * size : (1e-9 * std::abs(result)) + least_variance;
                        },
                        3 * spins.dissection.scratch});
  return {unit * checked.results[0], unit * (unit * checked.results[1])};
}

}  // namespace bmc::planar
