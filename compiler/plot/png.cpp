#include "compiler/plot/png.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/Compression.h>

#include "runtime/support/error.hpp"

namespace bmc::plot {
namespace {

using Bytes = llvm::SmallVector<std::uint8_t, 0>;

void add_number(Bytes& bytes, std::size_t number) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes.push_back(static_cast<std::uint8_t>(number >> shift));
}

void add_chunk(Bytes& file, std::string_view type, const Bytes& data) {
  add_number(file, data.size());
  const std::size_t start = file.size();
  file.append(type.begin(), type.end());
  file.append(data);
  add_number(file, llvm::crc32(llvm::ArrayRef(file).drop_front(start)));
}

}  // namespace

std::string png_url(const Image& image, std::span<const Colour> palette, std::size_t zoom) {
  if (!llvm::compression::zlib::isAvailable())
    throw NoAnswer("a picture of so many edges needs an LLVM that was built with zlib");
  Bytes header;
  add_number(header, image.width * zoom);
  add_number(header, image.height * zoom);
  header.append({8, 3, 0, 0, 0});  // a byte for each pixel, which is a place in the palette
  Bytes colours;
  for (const Colour& colour : palette) colours.append(colour.begin(), colour.end());
  Bytes lines;
  for (std::size_t line = 0; line < image.height * zoom; ++line) {
    lines.push_back(0);  // no filter
    for (const std::uint8_t pixel : std::span(image.pixels).subspan(line / zoom * image.width, image.width))
      lines.append(zoom, pixel);
  }
  Bytes packed;
  llvm::compression::zlib::compress(lines, packed);

  Bytes file{0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
  add_chunk(file, "IHDR", header);
  add_chunk(file, "PLTE", colours);
  add_chunk(file, "IDAT", packed);
  add_chunk(file, "IEND", {});
  return "data:image/png;base64," + llvm::encodeBase64(file);
}

}  // namespace bmc::plot
