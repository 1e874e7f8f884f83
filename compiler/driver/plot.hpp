// Line charts as SVG.
#pragma once

#include <string>
#include <vector>

namespace bmc::driver {

struct Curve {
  std::vector<std::pair<double, double>> points;
  bool faint = false;
};

struct Panel {
  std::string title;
  std::vector<Curve> curves;
  bool logarithmic = false;  // in y
};

// The panels one below the other. Those with no point are left out.
std::string plot_svg(const std::string& title, const std::string& x_label, const std::vector<Panel>& panels);

}  // namespace bmc::driver
