#include "runtime/data/unnamed_layout.hpp"

#include <algorithm>
#include <map>

#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

// The rows at the top under one separator, from the first that is as wide as the table.
struct Top {
  char separator = ',';
  std::vector<TopRecord> rows;
  std::size_t width = 0;
  std::size_t values = 0;  // cells that are states or numbers, in rows of that width
  std::size_t fitting = 0;
};

bool is_value(const std::string& cell, char separator) {
  return read_state(cell, nullptr) != Reading::Unknown || read_number(cell, separator == ';');
}

std::size_t filled(const TopRecord& row) {
  return row.cells.size() - std::ranges::count(row.cells, "");
}

Top top_of(const std::string& file, std::string_view text, char separator) {
  Top top{separator, split_top(file, text, separator)};
  std::map<std::size_t, std::size_t> rows_of_width;
  for (const TopRecord& row : top.rows) ++rows_of_width[row.cells.size()];
  for (const auto& [width, rows] : rows_of_width) {
    if (rows >= top.fitting) std::tie(top.width, top.fitting) = std::pair(width, rows);
  }
  // A title is narrower than the table, or is text padded with empty cells.
  const auto is_title = [&](const TopRecord& row) {
    if (row.cells.size() < top.width || filled(row) > top.width) return true;
    return filled(row) == 1 && top.width > 1 && !is_value(row.cells[0], separator);
  };
  top.rows.erase(top.rows.begin(), std::ranges::find_if_not(top.rows, is_title));
  for (const TopRecord& row : top.rows) {
    if (row.cells.size() == top.width)
      top.values += std::ranges::count_if(row.cells,
                                          [&](const std::string& cell) { return is_value(cell, separator); });
  }
  return top;
}

// A header's cells are mostly unlike those below them.
bool starts_with_header(const Top& top, std::size_t first) {
  int unlike = 0;
  for (std::size_t column = 0; column < top.width && column < top.rows[first].cells.size(); ++column) {
    const std::string& cell = top.rows[first].cells[column];
    const auto below = [&](const auto& holds) {
      return std::ranges::any_of(std::span(top.rows).subspan(first + 1), [&](const TopRecord& row) {
        return column < row.cells.size() && holds(row.cells[column]);
      });
    };
    const auto is_quantity = [&](const std::string& text) {
      return read_state(text, nullptr) == Reading::Unknown && is_value(text, top.separator);
    };
    if (cell.empty() || (is_quantity(cell) && below(is_quantity) &&
                         !below([&](const std::string& text) { return text == cell; })))
      continue;
    const bool state = read_state(cell, nullptr) != Reading::Unknown && read_number(cell);
    const bool repeated = below([&](const std::string& text) { return equal_ignoring_case(text, cell); });
    if (!state && !repeated && read_state(cell, nullptr) != Reading::Unknown) continue;  // "y" may be either
    unlike += state || repeated ? -1 : 1;
  }
  return unlike > 0;
}

}  // namespace

TableLayout guess_layout(const std::string& file, std::string_view text) {
  require_text(file, text.substr(0, 4096));
  // Cutting decimal commas also gives values, but not in rows that all have one width with the header.
  const auto merit = [](const Top& top) {
    return std::tuple(top.width > 1 && 2 * top.fitting > top.rows.size(),
                      top.separator == ';' || top.separator == '\t', top.separator != ' ', top.values);
  };
  Top best;
  for (const char separator : {',', ';', '\t', ' '}) {
    if (Top top = top_of(file, text, separator);
        separator == ',' || (std::get<0>(merit(top)) && merit(top) > merit(best)))
      best = std::move(top);
  }
  if (best.rows.empty()) throw InputError(file, "there are no rows of data");
  // A title may happen to be as wide as the table, but then a header follows it.
  const std::size_t first =
      best.rows.size() > 8 && starts_with_header(best, 0) && starts_with_header(best, 1) &&
              filled(best.rows[1]) >= filled(best.rows[0]) && best.values > 0 &&
              std::ranges::none_of(
                  best.rows[1].cells,
                  [&](const std::string& cell) { return !cell.empty() && is_value(cell, best.separator); })
          ? 1
          : 0;
  TableLayout layout{best.separator, best.rows[first].number, best.width};
  if (!starts_with_header(best, first)) return layout;
  layout.header = best.rows[first].cells;
  layout.header.resize(layout.cell_count);
  ++layout.first_record;
  return layout;
}

}  // namespace bmc
