#include "compiler/plot/network.hpp"

#include "compiler/plot/heat_map.hpp"
#include "compiler/plot/lines.hpp"
#include "runtime/support/text.hpp"

namespace bmc::plot {
namespace {

bool suits_lines(const Diagram& diagram) {
  const std::size_t links = diagram.links.size();
  const std::size_t nodes = diagram.nodes.size();
  return links <= 200 || (links <= 8 * nodes && links <= 10000 && nodes <= 5000);
}

}  // namespace

Drawing draw_network(const Network& network) {
  const Diagram diagram(network);
  Drawing drawing;
  if (!diagram.links.empty()) drawing = suits_lines(diagram) ? draw_lines(diagram) : draw_heat_map(diagram);
  if (diagram.signs_hidden) {
    const bool any = std::ranges::count(diagram.swapped, true) > 0;
    drawing.append(caption(fmt::format("Hidden units are signed so that most of their edges are positive.{}",
                                       any ? " A star marks those with on and off exchanged." : "")));
  }
  if (!diagram.alone.empty()) {
    drawing.append(
        caption(fmt::format("{} with no edges: {}.", counted(diagram.alone.size(), "unit"),
                            listed(diagram.alone, [&](UnitId unit) { return diagram.label(unit); }, 24))));
  }
  drawing.height += 10;
  return drawing;
}

std::string network_svg(const Network& network) {
  return picture("", draw_network(network));
}

}  // namespace bmc::plot
