#include "compiler/explain/dot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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
    text += fmt::format("  n{} [label=\"{}{}{}\", {}{}];\n", unit, label_text(network.unit_name(unit)),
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
  return text + "}\n";
}

}  // namespace bmc::explain
