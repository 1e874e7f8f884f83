// Finds out, from the top of a data file, how it is separated, where its data start, and what each column is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/data/read_options.hpp"
#include "runtime/data/table.hpp"

namespace bmc {

struct TableLayout {
  char separator = ',';
  std::size_t first_record = 1;
  std::size_t cell_count = 0;
  std::vector<std::string> header;                  // empty if there is none
  bool has_row_numbers = false;                     // as the first cells, with no header
  std::vector<std::optional<std::size_t>> cell_of;  // for each input and then each output
  std::optional<std::size_t> weight_cell;
  std::vector<std::string> unused_columns;  // that the options do not mention
  std::vector<std::string> names;           // by cell, for messages: the header's, or else the units'
};

bool is_named_like_a_count(std::string_view column);
std::string question_of_counts(const std::string& column);

TableLayout find_layout(const std::string& file, std::string_view top, const Network& network,
                        const ReadOptions& options);

TableLayout find_layout(const std::string& name, const Frame& frame, const Network& network,
                        const ReadOptions& options);

}  // namespace bmc
