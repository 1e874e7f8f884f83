#include "compiler/plot/lines.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "compiler/plot/labels.hpp"

namespace bmc::plot {
namespace {

using Kind = Link::Kind;

constexpr double kMargin = 36;
constexpr Point kRoom(kPictureWidth - 120, 620);
constexpr std::size_t kMostLabels = 150;
constexpr double kWidthLevels = 40;  // links of one level share a path, which keeps the file small

// Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes tell them apart in grey.
std::string stroke(Kind kind, double strength, double widest) {
  constexpr std::array kColours{"#888", "#0072b2", "#d55e00", "#009e73"};
  const double width = std::max(0.12, strength) * widest;
  std::string text = fmt::format(R"(fill="none" stroke="{}" stroke-width="{:.2f}" opacity="{:.2f}")",
                                 kColours.at(static_cast<std::size_t>(kind)), width,
                                 kind == Kind::Untrained ? 0.7 : 0.45 + (0.5 * std::sqrt(strength)));
  if (kind == Kind::Negative)
    text += fmt::format(R"( stroke-dasharray="{:.1f} {:.1f}")", (0.8 * widest) + width, 0.6 * widest);
  if (kind == Kind::Table)
    text += fmt::format(R"( stroke-dasharray="0.1 {:.1f}" stroke-linecap="round")", 1 + (1.3 * width));
  return text;
}

std::string segment(Point from, Point way) {
  return fmt::format("M{:.1f} {:.1f}l{:.1f} {:.1f}", from.real(), from.imag(), way.real(), way.imag());
}

// A link across the seam of a periodic lattice is a stub at each end.
std::string path_of(const Link& link, Point from, Point to, const Declaration* lattice) {
  if (lattice == nullptr) return segment(from, to - from);
  const std::uint32_t width = lattice->shape[1];
  const std::uint32_t a = link.a - lattice->first;
  const std::uint32_t b = link.b - lattice->first;
  const auto steps = [&](std::uint32_t rows, std::uint32_t columns) {
    return Point(ring_step(a % width, b % width, columns), ring_step(a / width, b / width, rows));
  };
  const Point direct = steps(2 * lattice->shape[0], 2 * width);
  const Point around = steps(lattice->shape[0], width);
  if (direct == around) return segment(from, to - from);
  const Point stub = around * std::min(kMargin - 8, std::abs(to - from) / std::abs(direct) / 2);
  return segment(from, stub) + segment(to, -stub);
}

std::string draw_links(const Diagram& diagram, const std::vector<Point>& places, double widest) {
  const Declaration* lattice = diagram.lattice();
  std::map<std::pair<double, Kind>, std::string> paths;  // the strongest come last, and so lie on top
  for (const Link& link : diagram.links) {
    paths[{std::round(diagram.strength(link) * kWidthLevels) / kWidthLevels, link.kind}] +=
        path_of(link, places[diagram.place_of(link.a)], places[diagram.place_of(link.b)], lattice);
  }
  std::string svg;
  for (const auto& [style, path] : paths)
    svg += fmt::format("<path {} d=\"{}\"/>\n", stroke(style.second, style.first, widest), path);
  return svg;
}

enum class Dot : std::uint8_t { Input, Output, Hidden, Junction };

Dot dot_of(const Diagram& diagram, Node node) {
  if (!diagram.is_unit(node)) return Dot::Junction;
  const Role role = diagram.network.roles[node];
  return is_input(role) ? Dot::Input : (role == Role::Output ? Dot::Output : Dot::Hidden);
}

// Roles differ in shape or lightness, so that they need no colour.
std::string draw_dot(Dot dot, Point place, double radius) {
  if (dot == Dot::Output || dot == Dot::Hidden) {
    return fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.2g}\" {}/>\n", place.real(), place.imag(),
                       radius, dot == Dot::Hidden ? R"(fill="white" stroke="black")" : R"(fill="#333")");
  }
  const double half = dot == Dot::Junction ? radius / 2 : radius;
  return fmt::format("<path d=\"M{0:.1f} {1:.1f}h{2:.1f}v{2:.1f}h-{2:.1f}z\" {3}/>\n", place.real() - half,
                     place.imag() - half, 2 * half, dot == Dot::Input ? R"(fill="#bbb" stroke="black")" : "");
}

// One row of samples, each followed by its meaning.
class Legend {
 public:
  void add_line(Kind kind, double strength, double widest, std::string_view meaning) {
    svg_ += fmt::format("<path {} d=\"M{:.1f} 10h32\"/>\n", stroke(kind, strength, widest), width_);
    add_text(38, meaning);
  }
  void add_dot(Dot dot, std::string_view meaning) {
    svg_ += draw_dot(dot, {width_ + 5, 10}, 5);
    add_text(16, meaning);
  }
  void add_text(double gap, std::string_view text) {
    svg_ += svg_text(width_ + gap, 14, "start", text);
    width_ += gap + text_width(text, 12) + 14;
  }

  [[nodiscard]] Drawing centred() const {
    if (svg_.empty()) return {};
    return {fmt::format("<g font-size=\"12\" transform=\"translate({:.0f})\">\n{}</g>\n",
                        (kPictureWidth - width_) / 2, svg_),
            22};
  }

 private:
  std::string svg_;
  double width_ = 0;
};

Drawing draw_legends(const Diagram& diagram, double widest) {
  Legend weights;
  for (const auto& [kind, fraction] : {std::pair{Kind::Negative, -1.0},
                                       {Kind::Negative, -0.5},
                                       {Kind::Positive, 0.5},
                                       {Kind::Positive, 1.0}}) {
    if (!diagram.has(Kind::Positive) && !diagram.has(Kind::Negative)) break;
    if (fraction == -1) weights.add_text(0, "weight");
    weights.add_line(kind, std::abs(fraction), widest, diagram.scale_label(fraction));
  }
  Legend tables;
  if (diagram.has(Kind::Table) && diagram.full_size > 0) {
    tables.add_text(0, "largest weight between states");
    for (const double fraction : {0.5, 1.0})
      tables.add_line(Kind::Table, fraction, widest, diagram.scale_label(fraction));
  }
  if (std::ranges::any_of(diagram.links, [](const Link& link) { return std::isinf(link.size); }))
    tables.add_line(Kind::Table, 1, widest, diagram.full_size > 0 ? "or some forbidden" : "some forbidden");
  Legend others;
  if (diagram.has(Kind::Untrained))
    others.add_line(Kind::Untrained, diagram.strength({}), widest, "not trained");
  std::set<Dot> dots;
  for (const Node node : diagram.nodes) dots.insert(dot_of(diagram, node));
  constexpr std::array kMeanings{"input", "output", "hidden", "term in three or more units"};
  for (const Dot dot : dots) {
    if (dots.size() > 1) others.add_dot(dot, kMeanings.at(static_cast<std::size_t>(dot)));
  }
  Drawing drawing;
  for (const Legend& legend : {weights, tables, others}) drawing.append(legend.centred());
  return drawing;
}

}  // namespace

Drawing draw_lines(const Diagram& diagram) {
  std::vector<Point> places = layout(diagram, kRoom);
  const Point extent = extent_of(places);
  for (Point& place : places) place += Point((kPictureWidth - extent.real()) / 2, kMargin);
  const double spacing = kRoom.real() / std::sqrt(places.size());
  const double radius = std::min(5.5, spacing / 10);
  const double widest = std::min(5.0, spacing / 5);

  std::string svg = draw_links(diagram, places, widest);
  svg += fmt::format("<g stroke-width=\"{:.2f}\">\n", radius / 5);
  for (std::size_t index = 0; index < places.size(); ++index)
    svg += draw_dot(dot_of(diagram, diagram.nodes[index]), places[index], radius);
  svg += "</g>\n";
  if (diagram.place_of(diagram.network.unit_count()) <= kMostLabels)
    svg += draw_labels(diagram, places, radius);
  Drawing drawing{svg, extent.imag() + (2 * kMargin)};
  drawing.append(draw_legends(diagram, widest));
  return drawing;
}

}  // namespace bmc::plot
