// Line charts as SVG.
#pragma once

#include <string>
#include <vector>

namespace bmc::driver {

struct Curve {
  std::vector<std::pair<double, double>> points;
  bool faint = false;
  bool marked = false;  // with a dot at each point
};

struct Panel {
  std::string title;
  std::vector<Curve> curves;
  bool logarithmic = false;  // in y
};

inline constexpr double kPictureWidth = 740;

// SVG elements that span the picture's width.
struct Drawing {
  std::string svg;
  double height = 0;
};

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text);

// The drawing and the panels, one below the other. Those with no point are left out.
std::string plot_svg(const std::string& title, const std::string& x_label, const std::vector<Panel>& panels,
                     const Drawing& drawing = {});

}  // namespace bmc::driver
