#include "runtime/data/unnamed_layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/data/foreign_files.hpp"
#include "runtime/data/top_rows.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

using Rows = std::span<const TopRow>;

bool is_state(const std::string& cell) {
  return read_state(cell, nullptr) != Reading::Unknown;
}

bool is_number(const std::string& cell) {
  return read_number(cell, true).has_value();
}

bool is_word(const std::string& cell) {
  return !is_value(cell);
}

std::size_t filled(const TopRow& row) {
  return row.cells.size() - std::ranges::count(row.cells, "");
}

// The rows at the top under one separator.
struct Top {
  Top(const std::string& file, std::string_view text, char mark, const ReadOptions& options)
      : separator(mark), rows(split_top(file, text, mark, options)) {
    // Only the comment just above the other rows can be their header.
    const auto body = std::ranges::find(rows, false, &TopRow::comment);
    if (body != rows.begin()) comment = *(body - 1);
    std::erase_if(rows, [](const TopRow& row) { return row.comment; });
    std::map<std::size_t, std::size_t> rows_of_width;
    for (const TopRow& row : rows) ++rows_of_width[row.cells.size()];
    for (const auto& [cells, count] : rows_of_width) {
      if (count >= fitting) std::tie(width, fitting) = std::pair(cells, count);
    }
    // A header may lack the separator that ends every other row.
    const bool trailing = std::ranges::all_of(
        rows, [&](const TopRow& row) { return row.cells.size() != width || row.cells.back().empty(); });
    // A title is not as wide as the table, or is one text padded with empty cells.
    const auto is_title = [&](const TopRow& row) {
      return row.cells.size() + (trailing ? 1 : 0) < width || filled(row) > width ||
             (filled(row) == 1 && width > 1 && is_word(row.cells[0]));
    };
    first = std::ranges::find_if_not(rows, is_title) - rows.begin();
  }

  [[nodiscard]] bool splits_evenly() const { return width > 1 && 2 * fitting > rows.size() - first; }

  char separator;
  std::vector<TopRow> rows;
  std::optional<TopRow> comment;
  std::size_t width = 0;    // the commonest
  std::size_t fitting = 0;  // rows that have it
  std::size_t first = 0;    // after any title
};

// Commas also mark decimals, and spaces part words, so each counts only if no rarer separator fits.
Top best_top(const std::string& file, std::string_view text, const ReadOptions& options) {
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    if (Top top(file, text, separator, options); top.splits_evenly()) return top;
  }
  return {file, text, ',', options};
}

// Above 0 if the first row's cells are mostly unlike those below them.
int unlikeness(Rows rows, const ReadOptions& options) {
  int unlike = 0;
  for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
    const std::string& cell = rows[0].cells[column];
    const auto below = [&](const auto& holds) {
      return std::ranges::any_of(rows.subspan(1), [&](const TopRow& row) {
        return column < row.cells.size() && holds(row.cells[column]);
      });
    };
    const auto is_quantity = [](const std::string& text) { return is_number(text) && !is_state(text); };
    if (cell.empty() || (options.is_missing(cell) && !is_state(cell))) continue;
    if ((is_state(cell) && is_number(cell)) ||
        below([&](const std::string& text) { return equal_ignoring_case(text, cell); })) {
      --unlike;
    } else if (!is_state(cell) && !(is_quantity(cell) && below(is_quantity))) {
      ++unlike;
    }
  }
  return unlike;
}

// As pandas names columns, after the index if it writes that.
bool counts_from_zero(const TopRow& row) {
  const std::size_t first = row.cells[0].empty() ? 1 : 0;
  for (std::size_t column = first; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column - first)) return false;
  }
  return row.cells.size() > 2;
}

bool is_clearly_a_header(Rows rows, const ReadOptions& options) {
  const bool indexed =
      rows[0].cells.size() > 3 || (rows.size() > 1 && starts_with_row_numbers(rows.subspan(1)));
  return unlikeness(rows, options) > 0 ||
         (counts_from_zero(rows[0]) && (indexed || !rows[0].cells[0].empty()));
}

// A title may happen to be as wide as the table, but then a header follows it. Distinct names with more words
// right below them are rather a header and its labels.
bool is_wide_title(Rows rows, const ReadOptions& options) {
  const Rows rest = rows.subspan(1);
  if (rest.size() <= 8 || !std::ranges::all_of(rest[0].cells, is_word) ||
      unlikeness(rest, options) != std::ssize(rest[0].cells))
    return false;
  const std::size_t next = rows[0].number + 1;
  const bool apart = rest[0].number > next && !options.skipped_rows.contains(next);
  return apart || rows[0].cells.size() == 1 || !std::ranges::all_of(rows[0].cells, is_word);
}

bool guess_header(const std::string& file, const Top& top, const ReadOptions& options) {
  const TopRow& row = top.rows[top.first];
  if (is_clearly_a_header(Rows(top.rows).subspan(top.first), options)) return true;
  const auto fail = [&](const TopRow& at, const std::string& cause) {
    throw InputError(fmt::format("{}:{}:1", file, at.number), cause);
  };
  if (top.first > 0) {
    const TopRow& above = top.rows[top.first - 1];
    if (top.width > 2 && filled(above) + 1 == top.width && std::ranges::all_of(above.cells, is_word))
      fail(above,
           fmt::format("this may be a header that lacks a name for the first column; add one, or say {}",
                       option("no_header")));
  }
  if (std::set(row.cells.begin(), row.cells.end()).size() == top.width &&
      2 * static_cast<std::size_t>(std::ranges::count_if(row.cells, is_word)) > top.width)
    fail(row, fmt::format("this row could be a header or data; say {} or {}", option("header"),
                          option("no_header")));
  return false;
}

}  // namespace

TableLayout guess_layout(const std::string& file, std::string_view text, const ReadOptions& options,
                         std::optional<bool> has_header) {
  require_delimited_text(file, text.substr(0, std::size_t{1} << 16U));
  if (const std::optional<TopRow> bits = first_bit_string(file, text, options); bits && has_header != true)
    return {kNoSeparator, bits->number, bits->cells.size()};
  Top top = best_top(file, text, options);
  if (top.first == top.rows.size()) throw InputError(file, "there are no rows of data");
  if (has_header != false && is_wide_title(Rows(top.rows).subspan(top.first), options)) ++top.first;

  const Rows rows = Rows(top.rows).subspan(top.first);
  TableLayout layout{top.separator, rows[0].number, top.width};
  const TopRow* header = nullptr;
  if (has_header != false && top.first == 0 && top.comment && top.comment->cells.size() == top.width &&
      std::ranges::any_of(top.comment->cells, is_word) && !is_clearly_a_header(rows, options)) {
    header = &*top.comment;
  } else if (has_header ? *has_header : guess_header(file, top, options)) {
    header = rows.data();
  }
  if (header == nullptr) {
    layout.has_row_numbers = starts_with_row_numbers(rows);
    return layout;
  }
  layout.first_record = header->number + 1;
  layout.header = header->cells;
  while (layout.header.size() > 1 && layout.header.back().empty()) layout.header.pop_back();
  layout.cell_count = layout.header.size();
  return layout;
}

}  // namespace bmc
