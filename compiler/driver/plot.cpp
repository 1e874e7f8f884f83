#include "compiler/driver/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace bmc::driver {
namespace {

constexpr double kLeft = 80;
constexpr double kPlotWidth = 620;
constexpr double kPlotHeight = 190;
constexpr double kPanelHeight = 260;
constexpr double kLeastOnLogScale = 1e-12;
constexpr std::size_t kMostPoints = 1000;  // drawn of one curve

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char character : text) {
    if (static_cast<unsigned char>(character) < ' ') continue;  // XML cannot hold it
    safe += std::string_view("<>&\"").find(character) == std::string_view::npos
                ? std::string(1, character)
                : fmt::format("&#{};", int{character});
  }
  return safe;
}

// Runs between round numbers, with about five ticks.
struct Axis {
  Axis(double least, double most, bool whole_ticks) {
    const double rough =
        std::max({(most - least) / 5, 1e-9 * std::abs(most), 1e-12, whole_ticks ? 1.0 : 0.0});
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    tick = decade * std::ranges::min({1, 2, 5, 10}, {},
                                     [&](int times) { return std::abs(std::log(times * decade / rough)); });
    first = std::floor(least / tick);
    ticks = std::max(1, static_cast<int>(std::ceil(most / tick) - first));
  }

  [[nodiscard]] double at(int index) const { return (first + index) * tick; }
  [[nodiscard]] double fraction(double value) const { return ((value / tick) - first) / ticks; }

  double tick;
  double first;
  int ticks;
};

std::string draw(const Panel& panel, double top, const std::string& x_label) {
  const auto height = [&](double y) {
    return panel.logarithmic ? std::log10(std::max(y, kLeastOnLogScale)) : y;
  };
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Curve& curve : panel.curves) {
    for (const auto& [x, y] : curve.points) {
      xs.push_back(x);
      ys.push_back(height(y));
    }
  }
  if (xs.empty()) return "";
  const Axis across(std::ranges::min(xs), std::ranges::max(xs), true);
  const Axis up(std::ranges::min(ys), std::ranges::max(ys), panel.logarithmic);
  const auto place_x = [&](double x) { return kLeft + (kPlotWidth * across.fraction(x)); };
  const auto place_y = [&](double y) { return top + (kPlotHeight * (1 - up.fraction(y))); };

  std::string svg = svg_text(kLeft, top - 10, "start", panel.title) +
                    svg_text(kLeft + (kPlotWidth / 2), top + kPlotHeight + 36, "middle", x_label);
  for (int tick = 0; tick <= across.ticks; ++tick)
    svg += svg_text(place_x(across.at(tick)), top + kPlotHeight + 18, "middle",
                    fmt::format("{:.10g}", across.at(tick)));
  for (int tick = 0; tick <= up.ticks; ++tick) {
    const double y = place_y(up.at(tick));
    svg += fmt::format("<path d=\"M{} {:.1f}h{}\" stroke=\"#ddd\"/>\n", kLeft, y, kPlotWidth);
    svg += svg_text(kLeft - 8, y + 4, "end",
                    fmt::format("{:.8g}", panel.logarithmic ? std::pow(10, up.at(tick)) : up.at(tick)));
  }
  for (const Curve& curve : panel.curves) {
    svg += fmt::format(R"(<polyline fill="none" stroke="#2166ac" {} points=")",
                       curve.faint ? R"(opacity="0.25")" : R"(stroke-width="2")");
    for (std::size_t index = 0; index < curve.points.size(); index += 1 + (index / (kMostPoints / 4))) {
      svg += fmt::format("{:.1f},{:.1f} ", place_x(curve.points[index].first),
                         place_y(height(curve.points[index].second)));
    }
    svg += "\"/>\n";
    for (const auto& [x, y] : std::span(curve.points).first(curve.marked ? curve.points.size() : 0))
      svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" fill=\"#2166ac\"/>\n", place_x(x),
                         place_y(height(y)));
  }
  return svg;
}

}  // namespace

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                     escaped(text));
}

std::string plot_svg(const std::string& title, const std::string& x_label, const std::vector<Panel>& panels,
                     const Drawing& drawing) {
  std::string body = "<g transform=\"translate(0 30)\">\n" + drawing.svg + "</g>\n";
  double top = 60 + drawing.height;
  for (const Panel& panel : panels) {
    const std::string drawn = draw(panel, top, x_label);
    body += drawn;
    top += drawn.empty() ? 0 : kPanelHeight;
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {} {}\" font-family=\"sans-serif\" "
      "font-size=\"13\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}{}</svg>\n",
      kPictureWidth, top - 20, svg_text(kLeft + (kPlotWidth / 2), 24, "middle", title), body);
}

}  // namespace bmc::driver
