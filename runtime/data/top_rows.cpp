#include "runtime/data/top_rows.hpp"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <set>

#include "runtime/data/csv.hpp"

namespace bmc {
namespace {

constexpr std::size_t kTopRows = 50;
constexpr std::size_t kRowsCompared = 20;  // the last of the top rows may be cut short

using Rows = std::span<const TopRow>;

void take_off_comment_mark(TopRow& row, char separator) {
  std::string& first = row.cells[0];
  const bool alone = first == "#" && separator == ' ';
  row.comment = alone || (first.starts_with("# ") && !first.starts_with("# of "));
  if (row.comment) first = trimmed(std::string_view(first).substr(1));
  if (alone) row.cells.erase(row.cells.begin());
}

// numpy.savetxt writes its header as given, whatever separates the numbers.
void split_like(TopRow& comment, const TopRow& below) {
  if (comment.cells.size() == below.cells.size()) {
    if (!comment.cells[0].ends_with(',')) return;
  }
  std::vector<std::string> words;
  boost::split(words, boost::join(comment.cells, " "), boost::is_any_of(",;\t "));
  std::erase(words, "");
  if (words.size() == below.cells.size()) comment.cells = std::move(words);
}

// Whether a row is data, as far as its cells after the first can tell.
bool resembles_those_below(Rows rows) {
  for (std::size_t column = 1; column < rows[0].cells.size(); ++column) {
    const std::string& cell = rows[0].cells[column];
    if (is_value(cell) ||
        std::ranges::any_of(rows.subspan(1), [&](const TopRow& row) { return row.cells[column] == cell; }))
      return true;
  }
  return false;
}

// R's write.table gives the row names no cell in the header.
bool heads_row_names(const TopRow& header, Rows below) {
  below = below.first(std::min(below.size(), kRowsCompared));
  std::set<std::string_view> names;
  for (const TopRow& row : below) {
    if (row.cells.size() != header.cells.size() + 1 || !names.insert(row.cells[0]).second) return false;
    if (const double number = read_number(row.cells[0], true).value_or(0); number != std::floor(number))
      return false;
  }
  const auto is_state = [](std::string_view name) { return read_state(name, nullptr) != Reading::Unknown; };
  return !std::ranges::all_of(names, is_state) && !std::ranges::all_of(header.cells, is_value) &&
         std::ranges::any_of(below, [](const TopRow& row) { return !row.cells.back().empty(); }) &&
         resembles_those_below(below);
}

}  // namespace

std::vector<TopRow> split_top(const std::string& file, std::string_view text, char separator,
                              const ReadOptions& options) {
  std::vector<TopRow> rows;
  CsvSplitter splitter(file, separator, SIZE_MAX, [&](const Record& record) {
    if (rows.size() == kTopRows || record.is_empty() || options.skipped_rows.contains(record.number)) return;
    TopRow row{record.number, {record.cells.begin(), record.cells.end()}};
    take_off_comment_mark(row, separator);
    if (!row.cells.empty()) rows.push_back(std::move(row));
  });
  for (std::size_t at = 0; at < text.size() && rows.size() < kTopRows; at += 4096)
    splitter.feed(text.substr(at, 4096));
  splitter.finish();

  while (!rows.empty() && rows.back().comment) rows.pop_back();
  for (std::size_t index = 0; index + 1 < rows.size(); ++index) {
    TopRow& row = rows[index];
    if (row.comment && !rows[index + 1].comment) split_like(row, rows[index + 1]);
    if (heads_row_names(row, Rows(rows).subspan(index + 1))) row.cells.insert(row.cells.begin(), "");
  }
  return rows;
}

bool starts_with_row_numbers(Rows rows) {
  rows = rows.first(std::min(rows.size(), kRowsCompared));
  std::size_t next = rows[0].cells[0] == "0" ? 0 : 1;
  return rows.size() > 2 &&
         std::ranges::all_of(rows, [&](const TopRow& row) { return row.cells[0] == std::to_string(next++); });
}

std::optional<TopRow> first_bit_string(const std::string& file, std::string_view text,
                                       const ReadOptions& options) {
  std::vector<TopRow> rows = split_top(file, text, ' ', options);
  std::erase_if(rows, [](const TopRow& row) { return row.comment; });
  const auto is_bits = [](const TopRow& row) {
    return row.cells.size() == 1 && row.cells[0].size() > 1 &&
           row.cells[0].find_first_not_of("01?") == std::string::npos;
  };
  if (rows.empty() || !std::ranges::all_of(rows, is_bits)) return std::nullopt;
  TopRow first{rows[0].number};
  for (const char bit : rows[0].cells[0]) first.cells.emplace_back(1, bit);
  return first;
}

}  // namespace bmc
