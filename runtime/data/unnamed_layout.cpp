#include "runtime/data/unnamed_layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

using Rows = std::span<const TopRecord>;

bool is_state(const std::string& cell) {
  return read_state(cell, nullptr) != Reading::Unknown;
}

bool is_number(const std::string& cell) {
  return read_number(cell, true).has_value();
}

bool is_word(const std::string& cell) {
  return !is_state(cell) && !is_number(cell);
}

std::size_t filled(const TopRecord& row) {
  return row.cells.size() - std::ranges::count(row.cells, "");
}

// The rows at the top under one separator.
struct Top {
  Top(const std::string& file, std::string_view text, char mark)
      : separator(mark), rows(split_top(file, text, mark)) {
    std::map<std::size_t, std::size_t> rows_of_width;
    for (const TopRecord& row : rows) ++rows_of_width[row.cells.size()];
    for (const auto& [cells, count] : rows_of_width) {
      if (count >= fitting) std::tie(width, fitting) = std::pair(cells, count);
    }
    // A title is not as wide as the table, or is one text padded with empty cells.
    const auto is_title = [&](const TopRecord& row) {
      return row.cells.size() < width || filled(row) > width ||
             (filled(row) == 1 && width > 1 && is_word(row.cells[0]));
    };
    first = std::ranges::find_if_not(rows, is_title) - rows.begin();
  }

  [[nodiscard]] bool splits_evenly() const { return width > 1 && 2 * fitting > rows.size() - first; }

  char separator;
  std::vector<TopRecord> rows;
  std::size_t width = 0;    // the commonest
  std::size_t fitting = 0;  // rows that have it
  std::size_t first = 0;    // after any title
};

// Commas also mark decimals, and spaces part words, so each counts only if no rarer separator fits.
Top best_top(const std::string& file, std::string_view text) {
  for (const char separator : {'\t', ';', ',', ' '}) {
    if (Top top(file, text, separator); top.splits_evenly()) return top;
  }
  return {file, text, ','};
}

// Above 0 if the first row's cells are mostly unlike those below them.
int unlikeness(Rows rows) {
  int unlike = 0;
  for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
    const std::string& cell = rows[0].cells[column];
    const auto below = [&](const auto& holds) {
      return std::ranges::any_of(rows.subspan(1), [&](const TopRecord& row) {
        return column < row.cells.size() && holds(row.cells[column]);
      });
    };
    const auto is_quantity = [](const std::string& text) { return is_number(text) && !is_state(text); };
    if (cell.empty()) continue;
    if ((is_state(cell) && is_number(cell)) ||
        below([&](const std::string& text) { return equal_ignoring_case(text, cell); })) {
      --unlike;
    } else if (!is_state(cell) && !(is_quantity(cell) && below(is_quantity))) {
      ++unlike;
    }
  }
  return unlike;
}

// As pandas names columns.
bool counts_from_zero(const TopRecord& row) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column)) return false;
  }
  return row.cells.size() > 2;
}

bool guess_header(const std::string& file, const Top& top) {
  const TopRecord& row = top.rows[top.first];
  if (unlikeness(Rows(top.rows).subspan(top.first)) > 0 || counts_from_zero(row)) return true;
  const auto fail = [&](const TopRecord& at, const std::string& cause) {
    throw InputError(fmt::format("{}:{}:1", file, at.number), cause);
  };
  if (top.first > 0) {
    const TopRecord& above = top.rows[top.first - 1];
    if (top.width > 2 && filled(above) + 1 == top.width && std::ranges::all_of(above.cells, is_word))
      fail(above, "this may be a header that lacks a name for the first column; add one, or say --no-header");
  }
  if (std::set(row.cells.begin(), row.cells.end()).size() == top.width &&
      2 * static_cast<std::size_t>(std::ranges::count_if(row.cells, is_word)) > top.width)
    fail(row, "this row could be a header or data; say --header or --no-header");
  return false;
}

}  // namespace

TableLayout guess_layout(const std::string& file, std::string_view text, std::optional<bool> has_header) {
  require_text(file, text.substr(0, 4096));
  Top top = best_top(file, text);
  if (top.first == top.rows.size()) throw InputError(file, "there are no rows of data");
  // A title may happen to be as wide as the table, but then a header follows it.
  const Rows rest = Rows(top.rows).subspan(top.first + 1);
  if (has_header != false && rest.size() > 8 && std::ranges::all_of(rest[0].cells, is_word) &&
      unlikeness(rest) == std::ssize(rest[0].cells))
    ++top.first;

  TableLayout layout{top.separator, top.rows[top.first].number, top.width};
  if (has_header ? *has_header : guess_header(file, top)) {
    layout.header = top.rows[top.first].cells;
    layout.header.resize(layout.cell_count);
    ++layout.first_record;
  }
  return layout;
}

}  // namespace bmc
