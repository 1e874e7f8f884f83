// Works out, from a table alone, which of its columns can be units.
#pragma once

#include "runtime/data/table_layout.hpp"

namespace bmc {

// By name. With neither, every column is an output; with one, the other columns take the other role.
struct ColumnRoles {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::optional<bool> has_header;  // guessed if not given
};

struct Survey {
  Network network;      // its inputs and then its outputs, as 0/1 units with their `states`, and no terms
  ReadOptions reading;  // with which the network reads the table
  std::vector<std::pair<std::string, std::string>> left_out;  // each column, and why
  std::optional<std::size_t> row_taken_for_data;  // where it was only a guess that there is no header

  [[nodiscard]] ReadOptions reading_of_validation() const;
  [[nodiscard]] std::vector<std::string> notes() const;
};

// Throws InputError if no column can be an output, or a named one cannot take its role.
Survey survey_table(const Table& table, const ReadOptions& options, const ColumnRoles& roles);

}  // namespace bmc
