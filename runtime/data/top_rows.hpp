// The first rows of a text table, from which its layout is found.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/data/read_options.hpp"

namespace bmc {

struct TopRow {
  std::size_t number = 0;
  std::vector<std::string> cells;
  bool comment = false;  // it started with "# ", as NumPy's header does, so it is never data
};

// The first 50 rows that are neither empty nor skipped. A header that NumPy or R wrote comes out with one
// cell for each column: without its "# ", and with an empty name over the row names.
std::vector<TopRow> split_top(const std::string& file, std::string_view text, char separator,
                              const ReadOptions& options);

// Whether the rows' first cells count up from 0 or 1.
bool starts_with_row_numbers(std::span<const TopRow> rows);

// If the table's rows are strings such as 0110, the first of them, with a cell for each character.
std::optional<TopRow> first_bit_string(const std::string& file, std::string_view text,
                                       const ReadOptions& options);

}  // namespace bmc
