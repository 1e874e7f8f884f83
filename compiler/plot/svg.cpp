#include "compiler/plot/svg.hpp"

#include <fmt/format.h>

namespace bmc::plot {
namespace {

constexpr double kTitleHeight = 36;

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

std::string picture(std::string_view title, const Drawing& drawing) {
  Drawing page{svg_text(kPictureWidth / 2, 24, "middle", title, R"(font-size="15")"), kTitleHeight};
  page.append(drawing);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1:.0f}\" viewBox=\"0 0 {0} "
      "{1:.0f}\" "
      "font-family=\"sans-serif\" font-size=\"13\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}</svg>\n",
      kPictureWidth, page.height, page.svg);
}

}  // namespace bmc::plot
