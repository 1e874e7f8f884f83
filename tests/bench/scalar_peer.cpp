#include "scalar_peer.hpp"

#include <algorithm>
#include <cmath>

namespace bmc::bench {

ScalarPeer::ScalarPeer(const Network& network, const Plan& plan)
    : parameter_count_(network.values.size()),
      couplings_((3 * plan.steps.size()) + 1),
      tanhs_(plan.steps.size()) {
  const Adjacency adjacency(network);
  const auto nowhere = static_cast<std::uint32_t>(couplings_.size() - 1);
  for (std::uint32_t index = 0; index < plan.steps.size(); ++index) {
    const UnitId unit = plan.steps[index].unit;
    const auto around = plan.neighbours(index);
    PeerStep step{!around.empty() ? 3 * around[0] : nowhere,
                  around.size() > 1 ? 3 * around[1] : nowhere,
                  around.size() > 1 ? (3 * around[0]) + 1 + plan.arm(around[0], around[1]) : nowhere,
                  {network.biases[unit].parameter, kNone, kNone}};
    for (const Adjacency::Link& link : adjacency[unit]) {
      const std::uint32_t parameter = network.edges[link.edge].weight.parameter;
      if (link.unit < kInputs) {
        step.input_parameters.at(link.unit) = parameter;
      } else if (plan.step_of[link.unit] > index) {
        step.parameters.at(1 + plan.arm(index, plan.step_of[link.unit])) = parameter;
      }
    }
    steps_.push_back(step);
  }
}

double ScalarPeer::forward(const double* params, const double* inputs) {
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const PeerStep& step = steps_[index];
    double* own = &couplings_[3 * index];
    for (std::size_t j = 0; j < 3; ++j) own[j] = step.parameters[j] == kNone ? 0 : params[step.parameters[j]];
    for (std::size_t j = 0; j < kInputs; ++j) own[0] += params[step.input_parameters[j]] * inputs[j];
  }
  double log_z = 0;
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const PeerStep& step = steps_[index];
    const double* own = &couplings_[3 * index];
    const std::array fields{own[0] - own[1] - own[2], own[0] + own[1] - own[2], own[0] - own[1] + own[2],
                            own[0] + own[1] + own[2]};
    std::array<double, 4> sums{};
    for (std::size_t state = 0; state < 4; ++state) {
      // One exp serves both log(2 cosh) and tanh. The limit keeps libm off its slow underflow path, and log
      // is much faster than log1p.
      const double odds = std::exp(-2 * std::min(std::abs(fields[state]), 300.0));
      sums[state] = std::abs(fields[state]) + std::log(1 + odds);
      tanhs_[index][state] = std::copysign((1 - odds) / (1 + odds), fields[state]);
    }
    log_z += (sums[3] + sums[2] + sums[1] + sums[0]) / 4;
    couplings_[step.field_a] += (sums[3] - sums[2] + sums[1] - sums[0]) / 4;
    couplings_[step.field_b] += (sums[3] + sums[2] - sums[1] - sums[0]) / 4;
    couplings_[step.weight_ab] += (sums[3] - sums[2] - sums[1] + sums[0]) / 4;
  }
  return log_z;
}

void ScalarPeer::reverse(const double* inputs, double* gradient) {
  couplings_.back() = 0;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    const PeerStep& step = steps_[index];
    const std::array<double, 4>& t = tanhs_[index];
    const double a = couplings_[step.field_a];
    const double b = couplings_[step.field_b];
    const double ab = couplings_[step.weight_ab];
    const std::array shares{t[0] * (1 - a - b + ab), t[1] * (1 + a - b - ab), t[2] * (1 - a + b - ab),
                            t[3] * (1 + a + b + ab)};
    double* own = &couplings_[3 * index];
    own[0] = (shares[3] + shares[2] + shares[1] + shares[0]) / 4;
    own[1] = (shares[3] - shares[2] + shares[1] - shares[0]) / 4;
    own[2] = (shares[3] + shares[2] - shares[1] - shares[0]) / 4;
    for (std::size_t j = 0; j < 3; ++j) {
      if (step.parameters[j] != kNone) gradient[step.parameters[j]] += own[j];
    }
    for (std::size_t j = 0; j < kInputs; ++j) gradient[step.input_parameters[j]] += own[0] * inputs[j];
  }
}

void ScalarPeer::log_z(const bmc_call& call) {
  std::fill_n(call.gradient, std::max(parameter_count_, call.rows * call.param_stride), 0);
  for (std::size_t row = 0; row < call.rows; ++row) {
    call.values[row] = forward(call.params + (row * call.param_stride), call.inputs + (row * kInputs));
    reverse(call.inputs + (row * kInputs), call.gradient + (row * call.param_stride));
  }
}

}  // namespace bmc::bench
