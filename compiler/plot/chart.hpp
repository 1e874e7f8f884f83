// Line charts as SVG.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/plot/svg.hpp"

namespace bmc::plot {

struct Curve {
  std::vector<std::pair<double, double>> points;  // those that are not finite are left out
  bool faint = false;
  bool marked = false;                // with a dot at each point
  std::vector<double> errors;         // none, or how far each point's bar reaches up and down
  std::optional<std::size_t> chosen;  // the point that is ringed and labelled
  std::string chosen_label = "chosen";
};

struct Panel {
  std::string title;
  std::vector<Curve> curves;
  bool logarithmic = false;    // in y
  bool logarithmic_x = false;  // where x = 0 gets a tick of its own, left of the others
  std::string x_label;         // if it is not the picture's
};

// The drawing and the panels, one below the other. Those with no point are left out.
std::string plot_svg(const std::string& title, const std::string& x_label, const std::vector<Panel>& panels,
                     Drawing drawing = {});

}  // namespace bmc::plot
