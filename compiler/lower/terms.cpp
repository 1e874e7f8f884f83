#include "compiler/lower/terms.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace bmc::lower {

Terms::Terms(const Network& network)
    : bias_of(network.unit_count(), kNone), visible_slot(network.unit_count(), kNone) {
  std::vector<std::array<std::uint32_t, 3>> groups;  // (unit, term, parameter)
  std::uint32_t run = 0;
  std::uint32_t next_parameter = 0;  // a pruned network skips some
  std::vector<std::vector<std::pair<std::uint32_t, double>>> uses(network.tied_names.size());
  const auto add = [&](const Weight& weight, UnitId unit) {
    const bool own = !weight.fixed() && weight.parameter >= network.tied_names.size();
    if (own) {
      own_singles.insert(own_singles.end(), {count, weight.parameter});
    } else if (weight.fixed()) {
      fixed.push_back(count);
      fixed_values.push_back(weight.coefficient);
    } else {
      uses[weight.parameter].emplace_back(count, weight.coefficient);
    }
    if (weight.parameter != std::exchange(next_parameter, weight.parameter + 1)) run = 0;
    run = own ? run + 1 : 0;
    if (run == kGroupTerms) {
      groups.push_back({unit, count + 1 - run, weight.parameter + 1 - run});
      own_singles.resize(own_singles.size() - (2UL * std::exchange(run, 0)));
    }
    return count++;
  };
  for (const Edge& edge : network.edges) add(edge.weight, is_input(network.roles[edge.a]) ? edge.b : edge.a);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!network.biases[unit].absent()) bias_of[unit] = add(network.biases[unit], unit);
  }
  for (const auto& [unit, term, parameter] : groups) own_groups.insert(own_groups.end(), {term, parameter});
  std::ranges::sort(groups);
  for (const auto& [unit, term, parameter] : groups)
    own_groups_by_unit.insert(own_groups_by_unit.end(), {term, parameter});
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
