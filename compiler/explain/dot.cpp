#include "compiler/explain/dot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/model/potentials.hpp"
#include "runtime/support/text.hpp"

namespace bmc::explain {
namespace {

// In a quoted label, Graphviz gives meaning to backslashes and to HTML entities.
std::string label_text(std::string_view name) {
  std::string text;
  for (const char character : name) {
    if (character == '"' || character == '\\') text += '\\';
    text += static_cast<unsigned char>(character) < ' ' ? ' ' : character;
    if (character == '&') text += "amp;";
  }
  return text;
}

std::string_view style_of(Role role) {
  if (is_input(role)) return "shape=box, fillcolor=\"#e8e8e8\"";
  return role == Role::Output ? "fillcolor=\"#fff2cc\"" : "fillcolor=white";
}

// A table of two units is a line, and one of more is a small box with a line to each.
std::string tables(const Network& network) {
  std::string text;
  std::size_t boxes = 0;
  for (const Potential& potential : potentials_of(network)) {
    if (potential.units.size() < 2) continue;
    std::string label = potential.terms.empty() ? "" : counted(potential.terms.size(), "term");
    if (potential.terms.size() == 1)
      label +=
          fmt::format(", {:+.3g}", network.terms[potential.terms[0]].weight.value(network.values.data()));
    if (!potential.forbidden.empty())
      label += fmt::format("{}{} forbidden", label.empty() ? "" : "\\n", potential.forbidden.size());
    if (potential.units.size() == 2) {
      text += fmt::format("  n{} -- n{} [label=\"{}\"];\n", potential.units[0], potential.units[1], label);
      continue;
    }
    text += fmt::format("  t{} [label=\"{}\", shape=box, style=solid, fontsize=10, width=0, height=0];\n",
                        ++boxes, label);
    for (const UnitId unit : potential.units) text += fmt::format("  t{} -- n{};\n", boxes, unit);
  }
  return text;
}

}  // namespace

std::string dot(const Network& network, const plan::Phase& phase) {
  std::string text = fmt::format(
      "graph \"{0}\" {{\n  label=\"{0}: order of elimination with {1}\";\n  fontname=Helvetica;\n"
      "  node [style=filled, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n",
      network.name, phase.name);
  std::vector<std::size_t> place(network.unit_count());
  for (std::size_t step = 0; step < phase.order.size(); ++step) place[phase.order[step]] = step + 1;
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const double bias = network.biases[unit].value(network.values.data());
    text +=
        fmt::format("  n{} [label=\"{}{}{}{}\", {}{}];\n", unit, label_text(network.unit_name(unit)),
                    network.is_categorical(unit) ? "\\n" + counted(network.state_counts[unit], "state") : "",
                    place[unit] > 0 ? fmt::format("\\nstep {}", place[unit]) : "",
                    bias != 0 ? fmt::format("\\nbias {:+.3g}", bias) : "", style_of(network.roles[unit]),
                    std::ranges::binary_search(phase.core, unit) ? ", peripheries=2" : "");
  }
  double largest = 0;
  for (const Edge& edge : network.edges)
    largest = std::max(largest, std::abs(edge.weight.value(network.values.data())));
  for (const Edge& edge : network.edges) {
    const double weight = edge.weight.value(network.values.data());
    if (weight == 0) {
      text += fmt::format("  n{} -- n{} [color=gray];\n", edge.a, edge.b);
    } else {
      text += fmt::format("  n{} -- n{} [label=\"{:+.3g}\", {}, penwidth={:.2f}];\n", edge.a, edge.b, weight,
                          weight > 0 ? "color=\"#2166ac\"" : "color=\"#b2182b\", style=dashed",
                          0.5 + (2.5 * (std::abs(weight) / largest)));
    }
  }
  return text + tables(network) + "}\n";
}

}  // namespace bmc::explain
