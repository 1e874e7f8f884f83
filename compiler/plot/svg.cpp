#include "compiler/plot/svg.hpp"

#include <fmt/format.h>

#include <span>
#include <vector>

namespace bmc::plot {
namespace {

constexpr double kTitleHeight = 36;

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  for (std::size_t start = 0, end = 1; start < text.size(); ++end) {
    if (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) continue;
    characters.push_back(text.substr(start, end - start));
    start = end;
  }
  return characters;
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const std::string_view character : characters_of(text)) {
    if (character < " " || character == "\uFFFE" || character == "\uFFFF") continue;  // XML cannot hold it
    const bool is_markup = character.find_first_of("<>&\"") == 0;
    safe += is_markup ? fmt::format("&#{};", int{character[0]}) : character;
  }
  return safe;
}

}  // namespace

void Drawing::append(const Drawing& below) {
  if (below.svg.empty()) return;
  svg += fmt::format("<g transform=\"translate(0 {:.0f})\">\n{}</g>\n", height, below.svg);
  height += below.height;
}

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view attributes) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}{}>{}</text>\n", x, y, anchor,
                     attributes.empty() ? "" : " ", attributes, escaped(text));
}

double text_width(std::string_view text, double font_size) {
  double ems = 0;
  for (const std::string_view character : characters_of(text)) {
    const bool is_narrow = character.find_first_of(" fijlrtI.,:()[]") == 0;
    const bool is_east_asian = character >= "\u2E80";
    ems += is_east_asian ? 1 : (is_narrow ? 0.36 : 0.65);
  }
  return ems * font_size;
}

std::string shortened(std::string_view text, std::size_t most) {
  const std::vector<std::string_view> characters = characters_of(text);
  if (characters.size() <= most) return std::string(text);
  const std::size_t tail = most / 3;
  return fmt::format("{}…{}", fmt::join(std::span(characters).first(most - tail - 1), ""),
                     fmt::join(std::span(characters).last(tail), ""));
}

Drawing caption(std::string_view text) {
  constexpr double kFontSize = 11;
  Drawing drawing;
  while (!text.empty()) {
    std::size_t end = text.size();
    while (text_width(text.substr(0, end), kFontSize) > kPictureWidth - 40 &&
           text.rfind(' ', end - 1) != std::string_view::npos)
      end = text.rfind(' ', end - 1);
    drawing.height += 16;
    drawing.svg += svg_text(kPictureWidth / 2, drawing.height - 3, "middle", text.substr(0, end),
                            fmt::format(R"(font-size="{}" fill="#444")", kFontSize));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return drawing;
}

std::string picture(std::string_view title, const Drawing& drawing) {
  Drawing page{.height = title.empty() ? 4 : kTitleHeight};
  if (!title.empty())
    page.svg = svg_text(kPictureWidth / 2, 24, "middle", shortened(title, 80), R"(font-size="15")");
  page.append(drawing);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1:.0f}\" viewBox=\"0 0 {0} "
      "{1:.0f}\" "
      "font-family=\"sans-serif\" font-size=\"13\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}</svg>\n",
      kPictureWidth, page.height, page.svg);
}

}  // namespace bmc::plot
