#include "compiler/plot/heat_map.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compiler/plot/png.hpp"

namespace bmc::plot {
namespace {

using Kind = Link::Kind;

constexpr std::size_t kMostPixels = 800;  // each way
constexpr double kFontSize = 10;

// The palette runs from the most negative weight to the most positive, and ends with two other colours.
constexpr int kZero = 12;
constexpr int kUntrained = (2 * kZero) + 1;
constexpr int kBlank = kUntrained + 1;

// Orange and blue suit colour-blind readers, and the lightness falls all the way, so signs survive in grey.
std::vector<Colour> palette() {
  constexpr std::array<Colour, 3> kStops{{{255, 226, 140}, {150, 150, 150}, {0, 30, 110}}};
  std::vector<Colour> colours;
  for (int level = -kZero; level <= kZero; ++level) {
    Colour& colour = colours.emplace_back();
    for (std::size_t part = 0; part < colour.size(); ++part) {
      colour[part] = static_cast<std::uint8_t>(
          std::lerp(kStops[1][part], kStops[level < 0 ? 0 : 2][part], std::abs(level) / double{kZero}));
    }
  }
  colours.insert(colours.end(), {{0, 0, 0}, {255, 255, 255}});
  return colours;
}

// A grid of cells. Where it is too large, square blocks of them share a pixel, which shows the largest.
class Canvas {
 public:
  Canvas(const Diagram& diagram, std::size_t width, std::size_t height, std::uint8_t background = kZero)
      : diagram_(diagram), block_(((std::max(width, height) - 1) / kMostPixels) + 1) {
    image_ = {((width - 1) / block_) + 1, ((height - 1) / block_) + 1};
    image_.pixels.resize(image_.width * image_.height, background);
  }

  std::uint8_t& at(std::size_t column, std::size_t row) {
    return image_.pixels[(row / block_ * image_.width) + (column / block_)];
  }

  void put(std::size_t column, std::size_t row, const Link& link) {
    const auto size = static_cast<int>(std::lround(diagram_.strength(link) * kZero));
    const int level =
        link.kind == Kind::Untrained ? kUntrained : kZero + (link.kind == Kind::Negative ? -size : size);
    std::uint8_t& pixel = at(column, row);
    if (pixel == kBlank || std::abs(level - kZero) > std::abs(pixel - kZero)) pixel = level;
  }

  [[nodiscard]] std::string draw(double left, double top, double width, double height) const {
    const std::size_t zoom = std::max<std::size_t>(1, 1200 / std::max(image_.width, image_.height));
    return fmt::format(
        "<image x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" preserveAspectRatio=\"none\" "
        "xmlns:xlink=\"http://www.w3.org/1999/xlink\" xlink:href=\"{}\"/>\n",
        left, top, width, height, png_url(image_, palette(), zoom));
  }

  // With square pixels, as large as fits.
  [[nodiscard]] Drawing centred() const {
    const double side = (kPictureWidth - 60) / static_cast<double>(std::max(image_.width, image_.height));
    const double width = side * static_cast<double>(image_.width);
    const double height = side * static_cast<double>(image_.height);
    return {draw((kPictureWidth - width) / 2, 4, width, height), height + 12};
  }

  [[nodiscard]] Drawing described(Drawing drawing, const std::string& description) const {
    drawing.append(caption(
        description +
        (block_ > 1 ? fmt::format(" Each pixel shows the largest of {0} × {0} cells.", block_) : "")));
    return drawing;
  }

 private:
  const Diagram& diagram_;
  std::size_t block_;
  Image image_;
};

// Units lie at even places, and each link's cell between those of its ends.
Drawing draw_lattice(const Diagram& diagram, const Declaration& array) {
  const std::uint32_t width = array.shape[1];
  Canvas canvas(diagram, std::size_t{2} * width, std::size_t{2} * array.shape[0]);
  const auto between = [](std::uint32_t from, std::uint32_t to, std::uint32_t extent) {
    return ((2 * (from + extent)) + ring_step(from, to, extent)) % (2 * extent);
  };
  for (const Link& link : diagram.links) {
    const std::uint32_t a = link.a - array.first;
    const std::uint32_t b = link.b - array.first;
    canvas.put(between(a % width, b % width, width), between(a / width, b / width, array.shape[0]), link);
  }
  return canvas.described(canvas.centred(), "Each edge of the lattice is a cell between those of its units.");
}

// `others` are the units at the far ends of the array's links, ascending.
Drawing draw_tiles(const Diagram& diagram, const Declaration& array, const std::vector<UnitId>& others) {
  const std::size_t width = array.shape[1] + 1;
  const std::size_t height = array.shape[0] + 1;
  const std::size_t across = std::min(
      others.size(), static_cast<std::size_t>(std::ceil(std::sqrt(others.size() * height / width + 1))));
  Canvas canvas(diagram, across * width, (((others.size() - 1) / across) + 1) * height, kBlank);
  const auto cell = [&](std::size_t tile, std::size_t index) {
    return std::pair((tile % across * width) + (index % array.shape[1]),
                     (tile / across * height) + (index / array.shape[1]));
  };
  for (std::size_t index = 0; index < others.size() * array.size(); ++index) {
    const auto [column, row] = cell(index / array.size(), index % array.size());
    canvas.at(column, row) = kZero;
  }
  for (const Link& link : diagram.links) {
    const auto [own, other] = array.first < others[0] ? std::pair(link.a, link.b) : std::pair(link.b, link.a);
    const auto [column, row] =
        cell(std::ranges::lower_bound(others, other) - others.begin(), own - array.first);
    canvas.put(column, row, link);
  }
  return canvas.described(
      canvas.centred(),
      fmt::format("Each tile holds one unit's weights to {}, row by row from {} to {}.",
                  shortened(array.name, 24), diagram.label(others.front()), diagram.label(others.back())));
}

// Calls `visit` with the units that each link joins. Those of a junction join each other.
void for_each_pair(const Diagram& diagram, const auto& visit) {
  for (auto link = diagram.links.begin(); link != diagram.links.end(); ++link) {
    if (diagram.is_unit(link->b)) {
      visit(link->a, link->b, *link);
      continue;
    }
    for (auto other = link + 1; other != diagram.links.end() && other->b == link->b; ++other)
      visit(link->a, other->a, *link);
  }
}

// As many of the units' names as fit along a length, each with its distance from the start.
std::vector<std::pair<double, std::string>> ticks_of(const Diagram& diagram, const std::vector<UnitId>& units,
                                                     double length) {
  const double cell = length / static_cast<double>(units.size());
  std::size_t stride = 1;
  for (int step = 0; static_cast<double>(stride) * cell < (stride > 2 ? 2 : 1) * kFontSize; ++step)
    stride = step % 3 == 1 ? stride * 5 / 2 : stride * 2;
  std::vector<std::pair<double, std::string>> ticks;
  for (std::size_t index = 0; index < units.size(); index += stride)
    ticks.emplace_back((static_cast<double>(index) + 0.5) * cell, diagram.label(units[index]));
  return ticks;
}

double room_for_labels(const Diagram& diagram, const std::vector<UnitId>& units) {
  double widest = 0;
  for (const UnitId unit : units) widest = std::max(widest, text_width(diagram.label(unit), kFontSize));
  return widest + 12;
}

Drawing draw_matrix(const Diagram& diagram, const std::vector<UnitId>& columns,
                    const std::vector<UnitId>& rows) {
  Canvas canvas(diagram, columns.size(), rows.size());
  std::vector<std::uint32_t> column_of(diagram.network.unit_count(), kNone);
  std::vector<std::uint32_t> row_of = column_of;
  for (std::uint32_t index = 0; const UnitId unit : columns) column_of[unit] = index++;
  for (std::uint32_t index = 0; const UnitId unit : rows) row_of[unit] = index++;
  for_each_pair(diagram, [&](UnitId a, UnitId b, const Link& link) {
    for (const auto& [across, down] : {std::pair(a, b), std::pair(b, a)}) {
      if (column_of[across] != kNone && row_of[down] != kNone)
        canvas.put(column_of[across], row_of[down], link);
    }
  });

  const double left = std::max(50.0, room_for_labels(diagram, rows));
  const double top = room_for_labels(diagram, columns);
  const double width = kPictureWidth - left - 40;
  // Cells are square, except that a few rows are made tall enough for their labels.
  const auto count = static_cast<double>(rows.size());
  const double tall =
      std::max(width * count / static_cast<double>(columns.size()), std::min(count * 1.2 * kFontSize, 300.0));
  std::string svg = canvas.draw(left, top, width, tall) + fmt::format("<g font-size=\"{}\">\n", kFontSize);
  std::string marks;
  for (const auto& [along, label] : ticks_of(diagram, rows, tall)) {
    svg += svg_text(left - 6, top + along + 3.5, "end", label);
    marks += fmt::format("M{:.1f} {:.1f}h-3", left, top + along);
  }
  for (const auto& [along, label] : ticks_of(diagram, columns, width)) {
    svg += svg_text(6 - top, left + along + 3.5, "start", label, "transform=\"rotate(-90)\"");
    marks += fmt::format("M{:.1f} {:.1f}v-3", left + along, top);
  }
  svg += fmt::format("</g>\n<path d=\"{}\" stroke=\"#444\" stroke-width=\"0.6\"/>\n", marks);
  return canvas.described({svg, top + tall + 8}, "Each cell is the weight between two units.");
}

// A network of two layers needs only one block of its matrix.
Drawing draw_cells(const Diagram& diagram) {
  if (const Declaration* array = diagram.lattice()) return draw_lattice(diagram, *array);
  Node last_first = 0;
  Node first_last = kNone;
  for_each_pair(diagram, [&](UnitId a, UnitId b, const Link&) {
    last_first = std::max(last_first, a);
    first_last = std::min(first_last, b);
  });
  const auto units_between = [&](Node from, Node end) {
    return std::vector(std::ranges::lower_bound(diagram.nodes, from),
                       std::ranges::lower_bound(diagram.nodes, end));
  };
  const auto count = static_cast<Node>(diagram.network.unit_count());
  if (last_first >= first_last) return draw_matrix(diagram, units_between(0, count), units_between(0, count));
  std::vector<UnitId> more = units_between(0, first_last);
  std::vector<UnitId> fewer = units_between(first_last, count);
  if (more.size() < fewer.size()) std::swap(more, fewer);
  for (const auto& [own, others] : {std::tie(more, fewer), std::tie(fewer, more)}) {
    const Declaration& array = diagram.network.locate(own.front()).first;
    const auto holds = [&](UnitId unit) { return unit >= array.first && unit < array.first + array.size(); };
    const bool is_dense = others.size() * array.size() <= 100 * diagram.links.size();
    if (array.shape.size() == 2 && holds(own.back()) && std::ranges::none_of(others, holds) && is_dense &&
        diagram.is_unit(diagram.nodes.back()))
      return draw_tiles(diagram, array, others);
  }
  return draw_matrix(diagram, more, fewer);
}

Drawing draw_scale(const Diagram& diagram) {
  if (diagram.full_size == 0) return {};
  constexpr double kStep = 14;
  constexpr double kMiddle = kPictureWidth / 2;
  const std::vector<Colour> colours = palette();
  std::string svg = "<g font-size=\"12\" shape-rendering=\"crispEdges\">\n" +
                    svg_text(kMiddle - (kStep * (kZero + 1.5)), 15, "end", "weight");
  for (int level = -kZero; level <= kZero; ++level) {
    const auto [red, green, blue] = colours[level + kZero];
    svg += fmt::format("<path d=\"M{} 4h{}v14h-{}z\" fill=\"#{:02x}{:02x}{:02x}\"/>\n",
                       kMiddle + (kStep * (level - 0.5)), kStep, kStep, red, green, blue);
    if (level % (kZero / 2) == 0)
      svg += svg_text(kMiddle + (kStep * level), 33, "middle", diagram.scale_label(level / double{kZero}));
  }
  return {svg + "</g>\n", 42};
}

}  // namespace

Drawing draw_heat_map(const Diagram& diagram) {
  Drawing drawing = draw_cells(diagram);
  drawing.append(draw_scale(diagram));
  if (diagram.has(Kind::Untrained)) drawing.append(caption("Black weights are not trained."));
  if (diagram.has(Kind::Table)) {
    drawing.append(
        caption("Weights between states show as the largest of their sizes, and forbidden states as the full "
                "scale."));
  }
  if (!diagram.is_unit(diagram.nodes.back()))
    drawing.append(caption("A term in three or more units shows in each pair of them."));
  return drawing;
}

}  // namespace bmc::plot
