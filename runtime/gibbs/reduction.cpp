#include <cmath>

#include "runtime/gibbs/fringe.hpp"
#include "runtime/support/compensated.hpp"

namespace bmc::gibbs {
namespace {

// A unit's value as `constant + slope * spin`. A clamped unit has no slope.
struct Affine {
  double constant;
  double slope;
};

Affine value_of(const Network& network, double clamp) {
  if (!std::isnan(clamp)) return {clamp, 0};
  return network.coding == Coding::Bipolar ? Affine{0, 1} : Affine{0.5, 0.5};
}

// Writes a function of two spins as c[0] + c[1] a + c[2] b + c[3] a b, from its values with a in bit 0.
std::array<double, 4> expand(const std::array<double, 4>& f) {
  return {((f[3] + f[0]) + (f[2] + f[1])) / 4, ((f[3] - f[0]) - (f[2] - f[1])) / 4,
          ((f[3] - f[0]) + (f[2] - f[1])) / 4, ((f[3] + f[0]) - (f[2] + f[1])) / 4};
}

}  // namespace

Reduction::Reduction(const Network& network, const Fringe& fringe, std::span<const double> clamps,
                     const double* params, double temperature)
    : network_(network), fringe_(fringe), clamps_(clamps), core_(decimate(params, temperature)) {}

SpinSystem Reduction::decimate(const double* params, double temperature) {
  std::vector<Compensated> couplings(fringe_.coupling_count);
  Compensated constant{-network_.offset / temperature};
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    const double bias = network_.biases[unit].value(params) / temperature;
    const Affine value = value_of(network_, clamps_[unit]);
    constant += bias * value.constant;
    couplings[unit] += bias * value.slope;
  }
  for (std::size_t index = 0; index < network_.edges.size(); ++index) {
    const Edge& edge = network_.edges[index];
    const double weight = edge.weight.value(params) / temperature;
    const Affine a = value_of(network_, clamps_[edge.a]);
    const Affine b = value_of(network_, clamps_[edge.b]);
    constant += weight * a.constant * b.constant;
    couplings[edge.a] += weight * a.slope * b.constant;
    couplings[edge.b] += weight * a.constant * b.slope;
    if (const std::uint32_t bond = fringe_.coupling_of_edge[index]; bond != kNone)
      couplings[bond] += weight * a.slope * b.slope;
  }

  for (const Fringe::Step& step : fringe_.steps) {
    couplings.back() = {};
    const auto arm = [&](std::size_t index) { return couplings[step.arms.at(index)].value(); };
    std::array<double, 4> log_sums{};
    std::array<double, 4>& means = conditional_means_.emplace_back();
    for (std::size_t state = 0; state < 4; ++state) {
      const double field =
          arm(0) + ((state & 1U) != 0 ? arm(1) : -arm(1)) + ((state & 2U) != 0 ? arm(2) : -arm(2));
      log_sums.at(state) = std::abs(field) + std::log1p(std::exp(-2 * std::abs(field)));
      means.at(state) = std::tanh(field);
    }
    const std::array<double, 4> gains = expand(log_sums);
    constant += gains[0];
    for (std::size_t pair = 0; pair < 3; ++pair) couplings[step.between.at(pair)] += gains.at(pair + 1);
  }
  log_factor_ = constant.value();

  std::vector<double> fields;
  fields.reserve(fringe_.core.size());
  for (const UnitId unit : fringe_.core) fields.push_back(couplings[unit].value());
  std::vector<Bond> bonds = fringe_.core_bonds;
  for (std::size_t index = 0; index < bonds.size(); ++index)
    bonds[index].weight = couplings[fringe_.core_couplings[index]].value();
  return {std::move(fields), std::move(bonds)};
}

std::vector<double> Reduction::recover(std::span<const double> core_moments) const {
  std::vector<double> moments(fringe_.coupling_count);
  const std::size_t spins = fringe_.core.size();
  for (std::size_t spin = 0; spin < spins; ++spin)
    moments[fringe_.core[spin]] = fringe_.symmetric ? 0 : core_moments[spin];
  for (std::size_t bond = 0; bond < fringe_.core_couplings.size(); ++bond)
    moments[fringe_.core_couplings[bond]] = core_moments[spins + bond];
  for (std::size_t index = fringe_.steps.size(); index-- > 0;) {
    const Fringe::Step& step = fringe_.steps[index];
    const std::array<double, 4> c = expand(conditional_means_[index]);
    moments.back() = 0;
    const double a = moments[step.between[0]];
    const double b = moments[step.between[1]];
    const double ab = moments[step.between[2]];
    moments[step.arms[0]] = c[0] + (c[1] * a) + (c[2] * b) + (c[3] * ab);
    moments[step.arms[1]] = (c[0] * a) + c[1] + (c[2] * ab) + (c[3] * b);
    moments[step.arms[2]] = (c[0] * b) + (c[1] * ab) + c[2] + (c[3] * a);
  }

  std::vector<double> result;
  result.reserve(network_.unit_count() + network_.edges.size());
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    const Affine value = value_of(network_, clamps_[unit]);
    result.push_back(value.constant + (value.slope * moments[unit]));
  }
  for (std::size_t index = 0; index < network_.edges.size(); ++index) {
    const Edge& edge = network_.edges[index];
    const std::uint32_t bond = fringe_.coupling_of_edge[index];
    if (bond == kNone) {
      result.push_back(result[edge.a] * result[edge.b]);
    } else {
      result.push_back(network_.coding == Coding::Bipolar
                           ? moments[bond]
                           : (1 + moments[edge.a] + moments[edge.b] + moments[bond]) / 4);
    }
  }
  return result;
}

std::vector<double> Reduction::complete(const std::function<bool(std::size_t spin)>& is_on,
                                        RandomStream& random) const {
  std::vector<double> state(clamps_.begin(), clamps_.end());
  const auto set = [&](UnitId unit, bool on) { state[unit] = on ? 1 : network_.off_value(); };
  for (std::size_t spin = 0; spin < fringe_.core.size(); ++spin) set(fringe_.core[spin], is_on(spin));
  for (std::size_t index = fringe_.steps.size(); index-- > 0;) {
    const Fringe::Step& step = fringe_.steps[index];
    const auto on = [&](std::size_t arm) {
      return step.neighbours.at(arm) == kNone || state[step.neighbours.at(arm)] == 1;
    };
    // With arm 0 off, everything is the mirror image.
    const double mean = conditional_means_[index].at((on(1) == on(0) ? 1 : 0) + (on(2) == on(0) ? 2 : 0));
    set(step.unit, (2 * random.uniform() < 1 + mean) == on(0));
  }
  return state;
}

}  // namespace bmc::gibbs
