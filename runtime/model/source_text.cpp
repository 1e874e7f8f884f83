#include "runtime/model/source_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "grammar/words.hpp"

namespace bmc {
namespace {

using syntax::spell;

constexpr std::string_view kSearched = "# Found by bmc search";
constexpr std::string_view kTextLabel = "# dimod's label is a string: ";

std::string_view keywords_of(Role role) {
  switch (role) {
    case Role::Input: return "input";
    case Role::RealInput: return "input real";
    case Role::Output: return "output";
    default: return "hidden";
  }
}

// Wraps after commas, where a statement may go on.
std::string declarators(std::span<const Declaration> declarations) {
  std::string text;
  std::size_t line_start = 0;
  for (const Declaration& declaration : declarations) {
    if (!text.empty()) text += ',';
    if (text.size() - line_start > 80) {
      line_start = text.size();
      text += "\n ";
    }
    text += (text.empty() ? "" : " ") + spell(declaration.name);
    for (const std::uint32_t extent : declaration.shape) text += fmt::format("[{}]", extent);
    if (declaration.states != 2) text += fmt::format(" of {}", declaration.states);
  }
  return text;
}

std::string declarations_source(const Network& network) {
  std::string text;
  const std::span all(network.declarations);
  std::size_t next = 0;
  const auto write_ungrouped = [&](std::size_t end) {
    while (next < end) {
      const std::size_t first = next;
      while (next < end && all[next].role == all[first].role) ++next;
      text +=
          fmt::format("{} {}\n", keywords_of(all[first].role), declarators(all.subspan(first, next - first)));
    }
  };
  for (const Group& group : network.groups) {
    write_ungrouped(group.first_declaration);
    text += fmt::format("{} {} = {{{}}}\n", keywords_of(group.role), spell(group.name),
                        declarators(all.subspan(next, group.declaration_count)));
    next += group.declaration_count;
  }
  write_ungrouped(all.size());
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (network.spelling_of[unit] == kNone) continue;
    std::vector<std::string> labels = network.spellings[network.spelling_of[unit]].labels;
    for (std::string& label : labels) label = syntax::quote(label);
    text += fmt::format("states {} = {}\n", unit_source(network, unit), fmt::join(labels, ", "));
  }
  return text;
}

std::string parameter_value(const Network& network, std::size_t parameter) {
  return network.parameters[parameter].given ? fmt::format(" = {}", network.values[parameter]) : "";
}

std::string value_source(const Network& network, const Weight& weight) {
  if (weight.fixed()) return fmt::format(" = {} fixed", weight.coefficient);
  if (network.is_own(weight)) return parameter_value(network, weight.parameter);
  const std::string name = spell(network.tied_names[weight.parameter]);
  return weight.coefficient == 1 ? " = " + name : fmt::format(" = {} * {}", weight.coefficient, name);
}

std::string product_source(const Network& network, const Product& product) {
  std::string text;
  for (const Literal literal : product) {
    text += (text.empty() ? "" : " -- ") + unit_source(network, literal.unit);
    if (!literal.bare()) text += fmt::format(":{}", literal.state);
  }
  return text;
}

// `terms` are those in this unit alone. A default bias that it lacks must be switched off.
std::string biases_source(const Network& network, UnitId unit, std::span<const Term> terms) {
  std::string text;
  const auto write = [&](Literal literal, const Weight& weight) {
    text += fmt::format("bias {}{}\n", product_source(network, {literal}), value_source(network, weight));
  };
  const bool by_state = network.is_categorical(unit) && !terms.empty();
  if (!by_state && (!network.biases[unit].absent() || !network.is_given(unit)))
    write({unit}, network.biases[unit]);
  for (std::uint32_t state = 0; state < network.state_counts[unit]; ++state) {
    if (!terms.empty() && terms[0].literals[0].state == state) {
      write({unit, state}, terms[0].weight);
      terms = terms.subspan(1);
    } else if (by_state && state > 0 && !network.is_given(unit)) {
      write({unit, state}, {});
    }
  }
  return text;
}

// An empty array of categorical units needs it too.
bool needs_format_two(const Network& network) {
  return !network.is_ising() ||
         std::ranges::any_of(network.declarations, [](const Declaration& one) { return one.states != 2; });
}

}  // namespace

std::string unit_source(const Network& network, UnitId unit) {
  const auto [declaration, indices] = network.locate(unit);
  return spell(declaration.name) + indices;
}

Origin origin_in(std::string_view source) {
  Origin origin;
  while (true) {
    source.remove_prefix(std::min(source.find_first_not_of("\xEF\xBB\xBF \t\r\n"), source.size()));
    if (!source.starts_with('#')) break;
    const std::string_view line = source.substr(0, source.find_first_of("\r\n"));
    origin.searched = origin.searched || line.starts_with(kSearched);
    if (line.starts_with(kTextLabel)) origin.text_labels.emplace_back(line.substr(kTextLabel.size()));
    source.remove_prefix(line.size());
  }
  std::ranges::sort(origin.text_labels);
  return origin;
}

std::string network_source(const Network& network, std::string_view comment) {
  std::string text;
  while (!comment.empty()) {
    const std::size_t end = std::min(comment.find_first_of("\r\n"), comment.size());
    text += fmt::format("# {}\n", comment.substr(0, end));
    comment.remove_prefix(std::min(end + 1, comment.size()));
  }
  if (network.origin.searched && !origin_in(text).searched)
    text += fmt::format("{}, so standard errors are post-selection.\n", kSearched);
  for (const std::string& label : network.origin.text_labels)
    text += fmt::format("{}{}\n", kTextLabel, label);
  text += fmt::format("format {}\nnetwork {}\nunits {}\ntemperature {}\nobjective {}\n",
                      needs_format_two(network) ? 2 : 1, spell(network.name),
                      network.coding == Coding::Bipolar ? "bipolar" : "binary", network.temperature,
                      network.objective == Objective::Joint ? "joint" : "conditional");
  if (network.offset != 0) text += fmt::format("offset {}\n", network.offset);
  text += '\n' + declarations_source(network) + '\n';

  for (std::size_t index = 0; index < network.tied_names.size(); ++index) {
    text += fmt::format("param {}{}\n", spell(network.tied_names[index]), parameter_value(network, index));
  }
  for (const Edge& edge : network.edges) {
    text += fmt::format("{} -- {}{}\n", unit_source(network, edge.a), unit_source(network, edge.b),
                        value_source(network, edge.weight));
  }
  auto term = network.terms.begin();
  for (; term != network.terms.end() && term->literals.size() > 1; ++term)
    text +=
        fmt::format("{}{}\n", product_source(network, term->literals), value_source(network, term->weight));
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const auto first = term;
    while (term != network.terms.end() && term->literals[0].unit == unit) ++term;
    text += biases_source(network, unit, {first, term});
  }
  for (const Product& product : network.forbidden)
    text += fmt::format("forbid {}\n", product_source(network, product));
  return text;
}

}  // namespace bmc
