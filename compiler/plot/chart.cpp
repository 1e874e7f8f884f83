#include "compiler/plot/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bmc::plot {
namespace {

constexpr double kLeft = 80;
constexpr double kTop = 30;
constexpr double kPlotWidth = 620;
constexpr double kPlotHeight = 190;
constexpr double kPanelHeight = 270;
constexpr double kLeastOnLogScale = 1e-12;
constexpr std::size_t kMostPoints = 1000;  // drawn of one curve

// Runs between round numbers, with about five ticks.
class Axis {
 public:
  Axis(std::vector<double> values, bool logarithmic) : logarithmic_(logarithmic) {
    const bool whole =
        logarithmic || std::ranges::all_of(values, [](double value) { return value == std::round(value); });
    for (double& value : values) value = scaled(value);
    const auto [least, most] = std::ranges::minmax(values);
    const double span = most > least ? most - least : std::abs(most);
    const double rough = std::max({span / 5, 1e-9 * std::abs(most), 1e-12, whole ? 1.0 : 0.0});
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    tick_ = decade * std::ranges::min({1, 2, 5, 10}, {},
                                      [&](int times) { return std::abs(std::log(times * decade / rough)); });
    // The slack keeps rounding from adding a tick beyond a value that is itself round.
    first_ = std::floor((least / tick_) + 1e-6);
    ticks_ = std::max(1, static_cast<int>(std::ceil((most / tick_) - 1e-6) - first_));
  }

  void add_zero_tick() {
    has_zero_ = true;
    --first_;
    ++ticks_;
  }

  [[nodiscard]] int ticks() const { return ticks_; }
  [[nodiscard]] std::string label(int tick) const {
    const double value = (first_ + tick) * tick_;
    return has_zero_ && tick == 0 ? "0" : fmt::format("{:.10g}", logarithmic_ ? std::pow(10, value) : value);
  }
  [[nodiscard]] double fraction(double value) const {
    return has_zero_ && value <= 0 ? 0 : std::clamp(((scaled(value) / tick_) - first_) / ticks_, 0.0, 1.0);
  }

 private:
  [[nodiscard]] double scaled(double value) const {
    return logarithmic_ ? std::log10(std::max(value, kLeastOnLogScale)) : value;
  }

  bool logarithmic_;
  bool has_zero_ = false;
  double tick_;
  double first_;
  int ticks_;
};

struct Axes {
  Axis across;
  Axis up;

  [[nodiscard]] double x(double value) const { return kLeft + (kPlotWidth * across.fraction(value)); }
  [[nodiscard]] double y(double value) const { return kTop + (kPlotHeight * (1 - up.fraction(value))); }
};

bool is_drawn(const Curve& curve, std::size_t index) {
  return index < curve.points.size() && std::isfinite(curve.points[index].first) &&
         std::isfinite(curve.points[index].second);
}

double error_of(const Curve& curve, std::size_t index) {
  return index < curve.errors.size() && std::isfinite(curve.errors[index]) ? curve.errors[index] : 0;
}

std::optional<Axes> axes_of(const Panel& panel) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Curve& curve : panel.curves) {
    for (std::size_t index = 0; index < curve.points.size(); ++index) {
      if (!is_drawn(curve, index)) continue;
      const auto [x, y] = curve.points[index];
      const double error = error_of(curve, index);
      xs.push_back(x);
      ys.insert(ys.end(), {panel.logarithmic && y <= error ? y : y - error, y + error});
    }
  }
  if (xs.empty()) return std::nullopt;
  const bool logarithmic_x = panel.logarithmic_x && std::ranges::max(xs) > 0;
  const bool has_zero = logarithmic_x && std::erase_if(xs, [](double x) { return x <= 0; }) > 0;
  Axes axes{{xs, logarithmic_x}, {ys, panel.logarithmic}};
  if (has_zero) axes.across.add_zero_tick();
  return axes;
}

std::string draw_axes(const Axes& axes) {
  std::string svg = fmt::format("<path d=\"M{} {}v{}h{}\" fill=\"none\" stroke=\"#444\"/>\n", kLeft, kTop,
                                kPlotHeight, kPlotWidth);
  for (int tick = 0; tick <= axes.across.ticks(); ++tick) {
    const double x = kLeft + (kPlotWidth * tick / axes.across.ticks());
    svg += fmt::format("<path d=\"M{:.1f} {}v4\" stroke=\"#444\"/>\n", x, kTop + kPlotHeight);
    svg += svg_text(x, kTop + kPlotHeight + 18, "middle", axes.across.label(tick));
  }
  for (int tick = 0; tick <= axes.up.ticks(); ++tick) {
    const double y = kTop + kPlotHeight - (kPlotHeight * tick / axes.up.ticks());
    if (tick > 0) svg += fmt::format("<path d=\"M{} {:.1f}h{}\" stroke=\"#ddd\"/>\n", kLeft, y, kPlotWidth);
    svg += svg_text(kLeft - 8, y + 4, "end", axes.up.label(tick));
  }
  return svg;
}

std::string draw_line(const Curve& curve, const Axes& axes) {
  const std::size_t count = curve.points.size();
  std::string line;
  std::string marks;
  for (std::size_t index = 0, next = 0; index < count; ++index) {
    // A long curve is thinned, and most towards its end, where learning has slowed.
    if (!is_drawn(curve, index) || (count > kMostPoints && index < next && index + 1 < count)) continue;
    next = index + 1 + (index / (kMostPoints / 4));
    const auto [x, y] = curve.points[index];
    line += fmt::format("{:.1f},{:.1f} ", axes.x(x), axes.y(y));
    if (const double error = error_of(curve, index); error > 0) {
      marks += fmt::format("<path d=\"M{:.1f} {:.1f}h6h-3V{:.1f}h-3h6\" fill=\"none\" stroke=\"#2166ac\"/>\n",
                           axes.x(x) - 3, axes.y(y - error), axes.y(y + error));
    }
    if (curve.marked || count == 1) {
      marks += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" fill=\"#2166ac\"/>\n", axes.x(x),
                           axes.y(y));
    }
  }
  return fmt::format("<polyline fill=\"none\" stroke=\"#2166ac\" {} points=\"{}\"/>\n{}",
                     curve.faint ? R"(opacity="0.25")" : R"(stroke-width="2")", line, marks);
}

// A ring, with a line to its label in the farther half of the panel.
std::string draw_chosen(const Curve& curve, const Axes& axes) {
  if (!curve.chosen || !is_drawn(curve, *curve.chosen)) return "";
  const double x = axes.x(curve.points[*curve.chosen].first);
  const double y = axes.y(curve.points[*curve.chosen].second);
  const double down = y < kTop + (kPlotHeight / 2) ? 1 : -1;
  const double reach = y + (down * kPlotHeight / 3);
  const bool left = x > kLeft + (kPlotWidth / 2);
  return fmt::format(
             "<circle cx=\"{0:.1f}\" cy=\"{1:.1f}\" r=\"6\" fill=\"none\" stroke=\"black\" "
             "stroke-width=\"1.5\"/>\n"
             "<path d=\"M{0:.1f} {2:.1f}V{3:.1f}\" stroke=\"black\" stroke-dasharray=\"2 2\"/>\n",
             x, y, y + (6 * down), reach) +
         svg_text(left ? x - 5 : x + 5, reach + 4, left ? "end" : "start", curve.chosen_label);
}

Drawing draw(const Panel& panel, const std::string& x_label) {
  const std::optional<Axes> axes = axes_of(panel);
  if (!axes) return {};
  std::string svg = svg_text(kLeft, kTop - 12, "start", panel.title) +
                    svg_text(kLeft + (kPlotWidth / 2), kTop + kPlotHeight + 36, "middle", x_label) +
                    draw_axes(*axes);
  for (const Curve& curve : panel.curves) svg += draw_line(curve, *axes);
  for (const Curve& curve : panel.curves) svg += draw_chosen(curve, *axes);
  return {svg, kPanelHeight};
}

}  // namespace

std::string plot_svg(const std::string& title, const std::string& x_label, const std::vector<Panel>& panels,
                     Drawing drawing) {
  for (const Panel& panel : panels)
    drawing.append(draw(panel, panel.x_label.empty() ? x_label : panel.x_label));
  return picture(title, drawing);
}

}  // namespace bmc::plot
