#include "runtime/data/tally.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/data/csv.hpp"
#include "runtime/network/spelling.hpp"

namespace bmc {
namespace {

Reading common_reading(std::string_view text) {
  return read_state(text, nullptr);
}

// 1 and 1.0 are one value, and so are 0 and no; 0 and -1 are two.
bool mean_the_same(std::string_view a, std::string_view b) {
  if (read_number(a) && read_number(b)) return read_number(a) == read_number(b);
  if (common_reading(a) == Reading::Unknown || common_reading(b) == Reading::Unknown)
    return equal_ignoring_case(a, b);
  return (common_reading(a) == Reading::On) == (common_reading(b) == Reading::On);
}

}  // namespace

void Tally::add(std::string_view cell, std::size_t row, bool decimal_comma) {
  if (std::ranges::find(values, cell) != values.end()) return;
  cell = without_text_guard(cell);
  if (reads_as_missing(cell)) {
    has_missing = true;
    return;
  }
  const std::optional<double> number = read_number(cell, decimal_comma);
  if (!number && row_of_text == 0) std::tie(first_text, row_of_text) = std::pair(cell, row);
  if (values.size() == 3) return;
  const std::string value = number && !read_number(cell) ? fmt::to_string(*number) : std::string(cell);
  if (std::ranges::any_of(values, [&](const std::string& seen) { return mean_the_same(seen, value); }))
    return;
  values.push_back(value);
  if (values.size() == 3) row_of_third = row;
}

bool Tally::is_plain() const {
  return std::ranges::count(values, Reading::Unknown, common_reading) == 0 &&
         std::ssize(values) - std::ranges::count(values, Reading::On, common_reading) <= 1;
}

Spelling Tally::spelling() const {
  const auto rank = [](std::string value) {
    std::ranges::transform(value, value.begin(), [](unsigned char byte) { return std::tolower(byte); });
    return std::pair(read_number(value).value_or(0), value);
  };
  return rank(values[0]) < rank(values[1]) ? Spelling{values[0], values[1]} : Spelling{values[1], values[0]};
}

}  // namespace bmc
