#include "runtime/solve/planar/spin_form.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/model/recoding.hpp"
#include "runtime/support/compensated.hpp"
#include "runtime/support/random.hpp"

namespace bmc::planar {
namespace {

// A field that is this small beside its terms is only their rounding, as when 0/1 units stand for spins.
constexpr double kCancelled = 5e-16;

}  // namespace

SpinForm::SpinForm(const Network& network, std::span<const double> clamps, const double* params) {
  Compensated fixed{-network.offset};
  std::vector<Compensated> fields(network.unit_count());
  std::vector<double> sizes(network.unit_count());
  const auto add_field = [&](UnitId unit, double term) {
    fields[unit] += term;
    sizes[unit] += std::abs(term);
  };
  couplings.reserve(network.edges.size() + network.unit_count());
  for (const Edge& edge : network.edges) {
    const Recoding a(network, clamps[edge.a]);
    const Recoding b(network, clamps[edge.b]);
    const double weight = edge.weight.value(params);
    couplings.push_back(weight * a.half * b.half);
    add_field(edge.a, weight * a.half * b.middle);
    add_field(edge.b, weight * b.half * a.middle);
    fixed += weight * a.middle * b.middle;
  }
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const Recoding own(network, clamps[unit]);
    const double bias = network.biases[unit].value(params);
    add_field(unit, bias * own.half);
    fixed += bias * own.middle;
    const double field = fields[unit].value();
    couplings.push_back(std::abs(field) <= kCancelled * sizes[unit] ? 0 : field);
  }
  constant = fixed.value();
}

std::vector<bool> SpinForm::nonzero() const {
  return {couplings.begin(), couplings.end()};
}

// What may change is given arbitrary values, at which only those fields cancel that always do.
std::vector<bool> possible_links(const Network& network, const std::vector<bool>& free, bool at_any_params) {
  RandomStream random(0);
  const auto arbitrary = [&] { return 1 + random.uniform(); };
  std::vector<double> clamps(free.size());
  std::transform(free.begin(), free.end(), clamps.begin(),
                 [&](bool is_free) { return is_free ? NAN : arbitrary(); });
  std::vector<double> params = network.values;
  if (at_any_params) std::ranges::generate(params, arbitrary);
  return SpinForm(network, clamps, params.data()).nonzero();
}

}  // namespace bmc::planar
