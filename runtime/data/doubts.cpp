#include "runtime/data/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/data/data_records.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

using Value = Tally::Value;

// 7, 8 or 9; 77, 888 or 9999; 97 or 9998; and their negatives.
bool has_digits_of_a_code(double number) {
  if (number != std::floor(number) || std::abs(number) < 7 || std::abs(number) > 1e12) return false;
  const std::string digits = std::to_string(std::llround(std::abs(number)));
  const std::size_t other = digits.find_first_not_of(digits[0]);
  if (other == std::string::npos) return digits[0] >= '7';
  return digits[0] == '9' && other + 1 == digits.size() && digits[other] >= '6';
}

// These are also how people write off.
bool means_nothing(std::string_view text) {
  return is_one_of(text, {"-", "--", "–", "—", "none", "nil"});
}

bool is_like_a_code(std::string_view text) {
  if (const std::optional<double> number = read_number(text))
    return has_digits_of_a_code(*number) || (*number < 0 && *number == std::floor(*number));
  const bool spreadsheet_error = text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
  const bool from_stata = text.size() == 2 && text[0] == '.';
  return means_nothing(text) || spreadsheet_error || from_stata ||
         is_one_of(text, {"missing", "unknown", "refused", "don't know", "dk", "no answer", "not applicable",
                          "n.a.", "n.a", "n/d", "nat", "\\N", "undefined", "(blank)", "??"});
}

// The values that seem not to belong in a column, which may have many categories.
std::vector<Value> strangers(const Tally& tally, std::string_view name) {
  std::vector<Value> odd = tally.odd_values();
  if (odd.empty()) return odd;
  const bool of_numbers = read_number(std::ranges::max(tally.values, {}, &Value::count).text).has_value();
  if (tally.is_varied() && (of_numbers || tally.has_more_values)) return {tally.texts};
  std::erase_if(odd, [&](const Value& value) {
    const std::optional<double> number = read_number(value.text);
    if (!number && (of_numbers || value.text == name)) return false;
    const auto is_next = [&](const Value& other) {
      return std::abs(read_number(other.text).value_or(NAN) - *number) == 1;
    };
    return value.count > 1 || (number && std::ranges::any_of(tally.values, is_next));
  });
  return odd;
}

}  // namespace

std::vector<Value> likely_missing_codes(const Tally& tally) {
  if (tally.is_varied() || tally.is_plain()) return {};
  const auto holds = [&](double number) {
    return std::ranges::any_of(tally.values,
                               [&](const Value& value) { return read_number(value.text) == number; });
  };
  const bool bipolar = holds(1) && !holds(0) && !holds(2);
  std::vector<Value> codes;
  std::vector<std::string> others;
  for (const Value& value : tally.values) {
    if (is_like_a_code(value.text) && !(bipolar && read_number(value.text) == -1)) {
      codes.push_back(value);
    } else {
      others.push_back(value.text);
    }
  }
  if (others.empty() || others.size() > 2) return {};
  const double most =
      std::max(read_number(others.front()).value_or(0), read_number(others.back()).value_or(0));
  const auto is_a_value = [&](const Value& code) {
    // 7 is a code beside 1 and 2 but not beside 5 and 6, and -5 is none beside 5.
    if (const std::optional<double> number = read_number(code.text))
      return most > 2 && (*number == -most || (*number > 0 && *number < 3 * most));
    return others.size() == 1 && means_nothing(code.text) && !is_value(others[0]);
  };
  return std::ranges::any_of(codes, is_a_value) ? std::vector<Value>{} : codes;
}

std::vector<Value> likely_codes_among_categories(const Tally& tally) {
  std::vector<Value> codes;
  double least = INFINITY;
  double most = -INFINITY;
  for (const Value& value : tally.values) {
    const std::optional<double> number = read_number(value.text);
    if (is_like_a_code(value.text)) {
      codes.push_back(value);
    } else if (number) {
      least = std::min(least, *number);
      most = std::max(most, *number);
    }
  }
  if (least >= most) return {};
  // A scale may run on through 7, 8 and 9, and may reach as far below 0 as above it.
  const auto holds = [&](double number) {
    return std::ranges::any_of(codes, [&](const Value& code) { return read_number(code.text) == number; });
  };
  while (holds(most + 1)) ++most;
  if (holds(-most) || (holds(-1) && holds(-2) && least == 0)) least = -most;
  std::erase_if(codes, [&](const Value& code) {
    const std::optional<double> number = read_number(code.text);
    return number && *number <= most && (*number > 0 || *number >= least);
  });
  return codes;
}

std::string option_for_missing(const std::vector<Value>& codes, const ReadOptions& options) {
  std::vector<std::string> all = options.missing;
  for (const Value& code : codes) {
    const std::optional<double> number = read_number(code.text);
    all.push_back(number ? fmt::to_string(*number) : clipped(code.text));
  }
  const std::string list = fmt::to_string(fmt::join(all, ","));
  const bool plain = list.find_first_of(" '#!?\\()<>*&|;") == std::string::npos;
  const char* quote = list.find('\'') == std::string::npos ? "'" : "\"";
  return option("missing", plain ? list : quote + list + quote);
}

void CodeWatch::add(double number, std::size_t row) {
  if (has_digits_of_a_code(number)) {
    if (number < lowest_.number) lowest_ = {number, row};
    if (number > highest_.number) highest_ = {number, row};
    return;
  }
  least_ = std::min(least_, number);
  most_ = std::max(most_, number);
  ++others_;
}

std::optional<Value> CodeWatch::likely_code() const {
  if (others_ < 10) return std::nullopt;
  const double reach = 2 * (most_ - least_);
  const bool low = lowest_.number < 0 && (least_ >= 0 || lowest_.number < least_ - reach);
  const bool high = highest_.number > std::max(most_ + reach, 3 * most_);
  if (!low && !high) return std::nullopt;
  const Code& code = low ? lowest_ : highest_;
  return Value{fmt::to_string(code.number), 1, {code.row}};
}

void refuse_stray_rows(const std::string& file, std::span<const std::string> header,
                       std::span<const Tally> tallies, std::size_t rows, const ReadOptions& options) {
  struct Oddness {
    std::size_t cells = 0;
    std::size_t first_cell = 0;
    std::string text;  // the first that is not like a missing code
  };
  std::map<std::size_t, Oddness> by_row;
  std::size_t state_columns = 0;
  for (std::size_t cell = 0; cell < tallies.size(); ++cell) {
    const Tally& tally = tallies[cell];
    const std::vector<Value> odd = strangers(tally, cell < header.size() ? header[cell] : "");
    std::size_t count = 0;
    for (const Value& value : odd) count += value.count;
    if (tally.values.size() < 2 || count > Tally::kMostRows || 4 * count > rows) continue;
    state_columns += tally.is_varied() ? 0 : 1;
    for (const Value& value : odd) {
      for (const std::size_t row : value.rows) {
        Oddness& oddness = by_row[row];
        ++oddness.cells;
        if (oddness.text.empty() && !is_like_a_code(value.text)) oddness = {oddness.cells, cell, value.text};
      }
    }
  }
  std::vector<std::size_t> strays;
  for (const auto& [row, oddness] : by_row) {
    if (oddness.cells > 1 && 2 * oddness.cells > state_columns && !oddness.text.empty())
      strays.push_back(row);
  }
  if (strays.empty()) return;
  const Oddness& first = by_row[strays[0]];
  throw InputError(
      fmt::format("{}:{}:{}", file, strays[0], first.first_cell + 1),
      fmt::format("this row seems to hold labels or totals and no data: '{}' and {} more of its cells "
                  "are unlike their columns",
                  clipped(first.text), first.cells - 1),
      advice_to_skip(strays, options) + fmt::format("note: if it is the header, pass over the rows above it; "
                                                    "if its cells are missing, list them in {}\n",
                                                    option("missing")));
}

bool is_row_id(std::string_view name, const Tally& tally, std::size_t rows) {
  const Tally::Numbers& numbers = tally.numbers;
  if (!numbers.whole || tally.texts.count > 0 || tally.values.size() <= 2) return false;
  const std::string lower = folded(name);
  if (is_one_of(name, {"id", "index", "row", "rowid", "rownames", "row.names", "caseid", "Unnamed: 0"}) ||
      lower.ends_with("_id") || lower.ends_with(" id") || lower.ends_with(".id"))
    return true;
  if (numbers.count != static_cast<double>(rows)) return false;
  // Chance alone seldom puts ten numbers in order, or leaves no gap between five.
  const bool consecutive = numbers.most - numbers.least + 1 == numbers.count &&
                           2 * numbers.sum == numbers.count * (numbers.least + numbers.most);
  return (rows >= 10 && (numbers.rising || numbers.falling)) || (rows >= 5 && consecutive);
}

}  // namespace bmc
