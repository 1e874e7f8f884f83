#include "runtime/data/tally.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "grammar/words.hpp"
#include "runtime/data/csv.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

Reading common_reading(std::string_view text) {
  return read_state(text, nullptr);
}

// 1 and 1.0 are one value, and so are 0 and no, or n and no; 0 and -1 are two, and so are f and n.
bool mean_the_same(std::string_view a, std::string_view b) {
  if (read_number(a) && read_number(b)) return read_number(a) == read_number(b);
  if (common_reading(a) == Reading::Unknown || common_reading(b) == Reading::Unknown)
    return equal_ignoring_case(a, b);
  if (!read_number(a) && !read_number(b) && std::min(a.size(), b.size()) == 1)
    return equal_ignoring_case(a.substr(0, 1), b.substr(0, 1));
  return (common_reading(a) == Reading::On) == (common_reading(b) == Reading::On);
}

void count(Tally::Value& value, std::size_t row) {
  if (++value.count <= Tally::kMostRows) value.rows.push_back(row);
}

void count(Tally::Numbers& numbers, double number) {
  numbers = {numbers.count + 1,
             numbers.sum + number,
             std::min(numbers.least, number),
             std::max(numbers.most, number),
             numbers.whole && number == std::floor(number),
             numbers.rising && number > numbers.most,
             numbers.falling && number < numbers.least};
}

}  // namespace

void Tally::add(std::string_view cell, std::size_t row, const ReadOptions& options, bool decimal_comma) {
  if (const auto seen = std::ranges::find(values, cell, &Value::text); seen != values.end())
    return count(*seen, row);
  cell = without_text_guard(cell);
  if (options.is_missing(cell, decimal_comma)) {
    ++(cell.empty() ? empty_cells : missing_cells);
    return;
  }
  const std::optional<double> number = read_number(cell, decimal_comma);
  if (!number && texts.count == 0) texts.text = cell;
  number ? count(numbers, *number) : count(texts, row);
  if (has_more_values) return;
  const std::string text = number && !read_number(cell) ? fmt::to_string(*number) : std::string(cell);
  const auto same =
      std::ranges::find_if(values, [&](const Value& seen) { return mean_the_same(seen.text, text); });
  if (same != values.end()) {
    if (merged.empty() && same->text != text && !(number && read_number(same->text)))
      merged = {same->text, text};
    if (synonyms.empty() && !spells(text, number, same->text)) synonyms = {same->text, text};
    return count(*same, row);
  }
  has_more_values = values.size() == kMostValues;
  if (!has_more_values) values.push_back({text, 1, {row}});
}

void Tally::require_utf8(const std::string& file, std::size_t cell) const {
  const auto wrong = std::ranges::find_if_not(values, syntax::is_utf8, &Value::text);
  if (wrong == values.end()) return;
  throw InputError(fmt::format("{}:{}:{}", file, wrong->rows[0], cell + 1),
                   "this cell is not UTF-8 text; save the file as CSV in UTF-8");
}

bool Tally::is_plain() const {
  const auto having = [&](Reading reading) {
    return std::ranges::count(values, reading, [](const Value& value) { return common_reading(value.text); });
  };
  return having(Reading::Unknown) == 0 && having(Reading::On) <= 1 &&
         std::ssize(values) - having(Reading::On) <= 1;
}

Spelling Tally::spelling() const {
  const auto rank = [](const std::string& text) {
    return std::pair(read_number(text).value_or(0), folded(text));
  };
  const auto& [off, on] = std::ranges::minmax(values[0].text, values[1].text, {}, rank);
  return {{off, on}};
}

std::vector<Tally::Value> Tally::odd_values() const {
  std::vector<Value> odd = values;
  std::ranges::stable_sort(odd, std::greater{}, [](const Value& value) {
    return std::pair(value.count, common_reading(value.text) != Reading::Unknown);
  });
  odd.erase(odd.begin(), odd.begin() + std::min<std::ptrdiff_t>(2, std::ssize(odd)));
  return odd;
}

std::string clipped(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 60);
  while (end > 56 && end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
  std::string shown(text.substr(0, end));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return shown;
}

}  // namespace bmc
