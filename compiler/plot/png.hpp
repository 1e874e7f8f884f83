// Images for pictures that would take too many shapes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace bmc::plot {

using Colour = std::array<std::uint8_t, 3>;

struct Image {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::uint8_t> pixels;  // row by row, as places in a palette
};

// A PNG file as a data URL. Each pixel is repeated `zoom` times each way, since viewers blur what they
// enlarge.
std::string png_url(const Image& image, std::span<const Colour> palette, std::size_t zoom);

}  // namespace bmc::plot
