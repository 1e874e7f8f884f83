#include "compiler/plot/labels.hpp"

#include <fmt/format.h>

#include <array>
#include <numbers>

#include "compiler/plot/svg.hpp"

namespace bmc::plot {
namespace {

constexpr int kSides = 8;
constexpr int kPasses = 3;  // the later ones know where all other labels are

struct Box {
  Point middle;
  Point half;

  [[nodiscard]] double overlap(const Box& other) const {
    const Point gap = middle - other.middle;
    const Point reach = half + other.half;
    return std::clamp(reach.real() - std::abs(gap.real()), 0.0,
                      2 * std::min(half.real(), other.half.real())) *
           std::clamp(reach.imag() - std::abs(gap.imag()), 0.0, 2 * std::min(half.imag(), other.half.imag()));
  }
};

// The top comes first, and so wins a tie.
Point direction_of(int side) {
  return std::polar(1.0, 2 * std::numbers::pi * (side - (kSides / 4.0)) / kSides);
}

// For each node and side, how much of its links leave that way.
std::vector<std::array<double, kSides>> crowding_of(const Diagram& diagram,
                                                    const std::vector<Point>& places) {
  std::vector<std::array<double, kSides>> crowding(places.size());
  for (const Link& link : diagram.links) {
    const std::size_t a = diagram.place_of(link.a);
    const std::size_t b = diagram.place_of(link.b);
    for (int side = 0; side < kSides; ++side) {
      const double along = std::cos(std::arg((places[b] - places[a]) / direction_of(side)));
      crowding[a][side] += std::pow((1 + along) / 2, 8);
      crowding[b][side] += std::pow((1 - along) / 2, 8);
    }
  }
  return crowding;
}

}  // namespace

std::string draw_labels(const Diagram& diagram, const std::vector<Point>& places, double radius) {
  std::vector<std::string> labels;
  for (const Node node : diagram.nodes) {
    if (diagram.is_unit(node)) labels.push_back(diagram.label(node));
  }
  const double font_size = labels.size() > 50 ? 10 : 12;
  const auto crowding = crowding_of(diagram, places);
  std::vector<Box> boxes(labels.size());
  for (const Point place : places) boxes.push_back({place, {radius + 2, radius + 2}});
  for (std::size_t turn = 0; turn < kPasses * labels.size(); ++turn) {
    const std::size_t index = turn % labels.size();
    const Point half(text_width(labels[index], font_size) / 2, 0.55 * font_size);
    boxes[index] = {};
    Box best;
    double least = HUGE_VAL;
    for (int side = 0; side < kSides; ++side) {
      const Point way = direction_of(side);
      Box box{places[index] + ((radius + 2) * way) +
                  Point(half.real() * std::round(way.real()), half.imag() * std::round(way.imag())),
              half};
      box.middle.real(std::clamp(box.middle.real(), half.real(), kPictureWidth - half.real()));
      double cost = 10 * std::log1p(crowding[index][side]);
      for (const Box& other : boxes) cost += box.overlap(other);
      if (cost < least - 0.01) std::tie(least, best) = std::pair(cost, box);
    }
    boxes[index] = best;
  }
  std::string svg = fmt::format(
      R"(<g font-size="{}" stroke="white" stroke-width="3" stroke-linejoin="round" paint-order="stroke">)",
      font_size);
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const Point middle = boxes[index].middle;
    svg += svg_text(middle.real(), middle.imag() + (0.35 * font_size), "middle", labels[index]);
  }
  return svg + "</g>\n";
}

}  // namespace bmc::plot
