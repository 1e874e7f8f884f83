#include "compiler/lower/terms.hpp"

namespace bmc::lower {

Terms::Terms(const Network& network)
    : bias_of(network.unit_count(), kNone), visible_slot(network.unit_count(), kNone) {
  bool in_run = false;
  std::vector<std::vector<std::pair<std::uint32_t, double>>> uses(network.tied_names.size());
  const auto add = [&](const Weight& weight) {
    const bool own = !weight.fixed() && weight.parameter >= network.tied_names.size();
    if (own) {
      if (!in_run) own_runs.insert(own_runs.end(), {count, weight.parameter, 0});
      ++own_runs.back();
    } else if (weight.fixed()) {
      fixed.push_back(count);
      fixed_values.push_back(weight.coefficient);
    } else {
      uses[weight.parameter].emplace_back(count, weight.coefficient);
    }
    in_run = own;
    return count++;
  };
  for (const Edge& edge : network.edges) add(edge.weight);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!network.biases[unit].absent()) bias_of[unit] = add(network.biases[unit]);
  }
  for (const auto& of_parameter : uses) {
    for (const auto& [term, coefficient] : of_parameter) {
      tied.push_back(term);
      tied_coefficients.push_back(coefficient);
    }
    first_tied.push_back(tied.size());
  }
  for (const UnitId unit : network.visible_units()) visible_slot[unit] = visible_end++;
}

}  // namespace bmc::lower
