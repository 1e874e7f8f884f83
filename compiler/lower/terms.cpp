#include "compiler/lower/terms.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace bmc::lower {

namespace {

std::vector<std::uint32_t> edges_outside(const Network& network, const std::vector<InputLayer>& layers) {
  std::vector<bool> inside(network.edges.size());
  for (const InputLayer& layer : layers) {
    for (const std::uint32_t edge : layer.edges) inside[edge] = true;
  }
  std::vector<std::uint32_t> edges;
  for (std::uint32_t edge = 0; edge < inside.size(); ++edge) {
    if (!inside[edge]) edges.push_back(edge);
  }
  return edges;
}

void note_inputs(Terms& terms, const Network& network) {
  for (std::uint32_t index = 0; index < network.terms.size(); ++index) {
    std::size_t real = 0;
    for (const Literal literal : network.terms[index].literals) {
      if (literal.bare() && is_input(network.roles[literal.unit]))
        terms.input_uses.push_back({literal.unit, index});
      real += network.roles[literal.unit] == Role::RealInput ? 1 : 0;
    }
    terms.most_real_inputs = std::max(terms.most_real_inputs, real);
  }
  std::ranges::stable_sort(terms.input_uses, {}, &Terms::InputUse::input);
}

}  // namespace

Terms::Terms(const Network& network)
    : layers(find_input_layers(network)),
      edges(edges_outside(network, layers)),
      links(network, edges),
      bias_of(network.unit_count(), kNone),
      visible_slot(network.unit_count(), kNone) {
  for (const UnitId unit : network.visible_units()) visible_slot[unit] = visible_end++;
  given_end = visible_end;
  std::size_t inputs_in_layers = 0;
  for (InputLayer& layer : layers) {
    layer.first_drive = std::exchange(given_end, given_end + layer.units.size());
    inputs_in_layers += layer.inputs;
  }

  std::uint32_t run = 0;
  std::uint32_t next_parameter = 0;  // a pruned network skips some
  std::vector<std::vector<std::pair<std::uint32_t, double>>> uses(network.tied_names.size());
  const auto add = [&](const Weight& weight) {
    const bool own = network.is_own(weight);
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
      own_groups.insert(own_groups.end(), {count + 1 - run, weight.parameter + 1 - run});
      own_singles.resize(own_singles.size() - (2UL * std::exchange(run, 0)));
    }
    return count++;
  };
  for (const std::uint32_t edge : edges) add(network.edges[edge].weight);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!network.biases[unit].absent()) bias_of[unit] = add(network.biases[unit]);
  }
  first_further = count;
  std::map<std::pair<std::uint32_t, double>, std::pair<std::uint32_t, std::size_t>>
      shared;  // with their uses
  for (const auto& [literals, weight] : network.terms) {
    if (network.is_own(weight)) {
      weight_of.push_back(add(weight));
      continue;
    }
    auto& [term, so_far] = shared[{weight.parameter, weight.coefficient}];
    if (so_far++ == 0) term = add(weight);
    weight_of.push_back(term);
    most_uses = std::max(most_uses, so_far);
  }
  note_inputs(*this, network);
  for (const auto& of_parameter : uses) {
    for (const auto& [term, coefficient] : of_parameter) {
      tied.push_back(term);
      tied_coefficients.push_back(coefficient);
    }
    first_tied.push_back(tied.size());
  }
  const std::vector<UnitId> inputs = network.inputs();
  const auto has_no_term = [&](UnitId input) { return bias_of[input] == kNone && links[input].empty(); };
  inputs_only_drive = !layers.empty() && network.is_ising() && inputs_in_layers == inputs.size() &&
                      std::ranges::all_of(inputs, has_no_term);
}

}  // namespace bmc::lower
