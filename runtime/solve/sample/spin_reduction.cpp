#include <cmath>

#include "runtime/model/recoding.hpp"
#include "runtime/rules/evaluate.hpp"
#include "runtime/solve/sample/fringe.hpp"
#include "runtime/support/compensated.hpp"

namespace bmc::gibbs {
namespace {

// Calls `use` with a step's width as a constant, which picks the rule.
void with_width(const Fringe::Step& step, const auto& use) {
  if (step.width == 0) return use.template operator()<0>();
  if (step.width == 1) return use.template operator()<1>();
  use.template operator()<2>();
}

}  // namespace

SpinReduction::SpinReduction(const Network& network, const Fringe& fringe, std::span<const double> clamps,
                             const double* params, double temperature)
    : network_(network),
      fringe_(fringe),
      clamps_(clamps),
      params_(params),
      temperature_(temperature),
      core_(decimate(params, temperature)) {}

SpinSystem SpinReduction::decimate(const double* params, double temperature) {
  std::vector<Compensated> couplings(fringe_.coupling_count);
  Compensated constant{-network_.offset / temperature};
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    const double bias = network_.biases[unit].value(params) / temperature;
    const Recoding value(network_, clamps_[unit]);
    constant += bias * value.middle;
    couplings[unit] += bias * value.half;
  }
  for (std::size_t index = 0; index < network_.edges.size(); ++index) {
    const Edge& edge = network_.edges[index];
    const double weight = edge.weight.value(params) / temperature;
    const Recoding a(network_, clamps_[edge.a]);
    const Recoding b(network_, clamps_[edge.b]);
    constant += weight * a.middle * b.middle;
    couplings[edge.a] += weight * a.half * b.middle;
    couplings[edge.b] += weight * a.middle * b.half;
    if (const std::uint32_t bond = fringe_.coupling_of_edge[index]; bond != kNone)
      couplings[bond] += weight * a.half * b.half;
  }

  tape_.reserve(fringe_.steps.size());
  for (const Fringe::Step& step : fringe_.steps) {
    with_width(step, [&]<unsigned kWidth>() {
      std::array<double, 1 + kWidth> arms{};
      for (std::size_t arm = 0; arm <= kWidth; ++arm) arms[arm] = couplings[step.arms[arm]].value();
      constexpr std::size_t kStates = 1U << kWidth;
      const auto found = formula::evaluate<formula::kForward<kWidth>>(arms);
      constant += found[0];
      for (std::size_t set = 1; set < kStates; ++set) couplings[step.between[set - 1]] += found[set];
      std::copy_n(found.begin() + kStates, kStates, tape_.emplace_back().begin());
    });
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

std::vector<double> SpinReduction::recover(std::span<const double> core_moments) const {
  std::vector<double> moments(fringe_.coupling_count);
  const std::size_t spins = fringe_.core.size();
  for (std::size_t spin = 0; spin < spins; ++spin) moments[fringe_.core[spin]] = core_moments[spin];
  for (std::size_t bond = 0; bond < fringe_.core_couplings.size(); ++bond)
    moments[fringe_.core_couplings[bond]] = core_moments[spins + bond];
  for (std::size_t index = fringe_.steps.size(); index-- > 0;) {
    const Fringe::Step& step = fringe_.steps[index];
    with_width(step, [&]<unsigned kWidth>() {
      constexpr std::size_t kStates = 1U << kWidth;
      std::array<double, (2 * kStates) - 1> inputs{};
      std::copy_n(tape_[index].begin(), kStates, inputs.begin());
      for (std::size_t set = 1; set < kStates; ++set)
        inputs[kStates + set - 1] = moments[step.between[set - 1]];
      const auto found = formula::evaluate<formula::kReverse<kWidth>>(inputs);
      for (std::size_t arm = 0; arm <= kWidth; ++arm) moments[step.arms[arm]] = found[arm];
    });
  }
  if (fringe_.symmetric) std::fill_n(moments.begin(), network_.unit_count(), 0);

  std::vector<double> result(network_.unit_count() + network_.edges.size());
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    const Recoding value(network_, clamps_[unit]);
    result[unit] = value.middle + (value.half * moments[unit]);
  }
  const std::span correlations = std::span(result).subspan(network_.unit_count());
  for (std::size_t index = 0; index < correlations.size(); ++index) {
    const Edge& edge = network_.edges[index];
    const std::uint32_t bond = fringe_.coupling_of_edge[index];
    if (bond == kNone) {
      correlations[index] = result[edge.a] * result[edge.b];
    } else {
      correlations[index] = network_.coding == Coding::Bipolar
                                ? moments[bond]
                                : (1 + moments[edge.a] + moments[edge.b] + moments[bond]) / 4;
    }
  }
  return result;
}

std::vector<double> SpinReduction::complete(const IsOn& is_on, RandomStream& random) const {
  std::vector<double> state(clamps_.begin(), clamps_.end());
  const auto set = [&](UnitId unit, bool on) { state[unit] = on ? 1 : network_.off_value(); };
  for (std::size_t spin = 0; spin < fringe_.core.size(); ++spin) set(fringe_.core[spin], is_on(spin));
  for (std::size_t index = fringe_.steps.size(); index-- > 0;) {
    const Fringe::Step& step = fringe_.steps[index];
    const auto on = [&](std::size_t arm) {
      return step.neighbours.at(arm) == kNone || state[step.neighbours.at(arm)] == 1;
    };
    // With arm 0 off, everything is the mirror image.
    const std::size_t agreeing = (on(1) == on(0) ? 1 : 0) + (on(2) == on(0) ? 2 : 0);
    const double chance_of_off = tape_[index].at(agreeing % (1U << step.width));
    set(step.unit, (random.uniform() < 1 - chance_of_off) == on(0));
  }
  return state;
}

Means SpinReduction::spins_of(std::span<const double> values) const {
  Means means;
  for (const UnitId unit : fringe_.core)
    means.push_back(static_cast<float>(values[unit] == network_.off_value() ? -1 : values[unit]));
  return means;
}

void SpinReduction::list_changes(std::span<const double> state, std::vector<Change>& changes) const {
  std::vector<double> fields(state.size());
  for (UnitId unit = 0; unit < state.size(); ++unit) fields[unit] = network_.biases[unit].value(params_);
  for (const Edge& edge : network_.edges) {
    fields[edge.a] += edge.weight.value(params_) * state[edge.b];
    fields[edge.b] += edge.weight.value(params_) * state[edge.a];
  }
  const double gap = 1 - network_.off_value();
  for (UnitId unit = 0; unit < state.size(); ++unit) {
    const double change = state[unit] == 1 ? -gap : gap;
    if (fringe_.is_free[unit])
      changes.push_back({change * fields[unit] / temperature_, -change * fields[unit], change});
  }
}

}  // namespace bmc::gibbs
