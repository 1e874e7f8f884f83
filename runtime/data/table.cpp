#include "runtime/data/table.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace bmc {
namespace {

using Digits = std::array<char, 32>;

std::string_view spelled(const Frame::Column& column, std::size_t row, Digits& digits) {
  const double number = column.numbers[static_cast<std::ptrdiff_t>(row) * column.stride];
  if (std::isnan(number)) return "";
  if (!column.words.empty()) return column.words.at(static_cast<std::size_t>(number));
  if (number == 0 || number == 1) return number == 0 ? "0" : "1";
  if (number == -1) return "-1";
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

}  // namespace

void Frame::for_each_record(const CsvSplitter::Consumer& consume) const {
  std::vector<Column> all = columns;
  if (weights != nullptr) all.push_back({weights});
  std::vector<Digits> digits(all.size());
  std::vector<std::string_view> cells(all.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < all.size(); ++column)
      cells[column] = spelled(all[column], row, digits[column]);
    consume({row + 1, cells});
  }
}

}  // namespace bmc
