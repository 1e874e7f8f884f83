// The parts of SVG that all pictures share.
#pragma once

#include <string>
#include <string_view>

namespace bmc::plot {

inline constexpr double kPictureWidth = 740;

// SVG elements that span the picture's width.
struct Drawing {
  std::string svg;
  double height = 0;

  void append(const Drawing& below);
};

// Whatever the text holds, it stays text. `attributes` is SVG.
std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view attributes = "");

// About how wide the text is in a sans-serif font.
double text_width(std::string_view text, double font_size);

// At most so many characters. The end stays, since that is where similar names differ.
std::string shortened(std::string_view text, std::size_t most);

// Sentences, wrapped and centred.
Drawing caption(std::string_view text);

// A whole file.
std::string picture(std::string_view title, const Drawing& drawing);

}  // namespace bmc::plot
