// Works out, from a table alone, which of its columns can be units.
#pragma once

#include "runtime/data/read_options.hpp"
#include "runtime/data/table.hpp"

namespace bmc {

// By name. With neither, every column is an output; with one, the other columns take the other role.
struct ColumnRoles {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::optional<bool> has_header;  // guessed if not given
  std::vector<std::string> on_labels;
};

struct Survey {
  Network network;  // its inputs and then its outputs, as 0/1 or categorical units with their `states`, and
                    // no terms
  ReadOptions reading;                                        // with which the network reads the table
  std::vector<std::pair<std::string, std::string>> left_out;  // each column, and why
  std::vector<std::string> notes;                             // of that, and of every guess
};

// Throws InputError if no column can be an output, a named one cannot take its role, more than `most_units`
// can be used, or only the user can tell what a value means.
Survey survey_table(const DataTable& table, const ReadOptions& options, const ColumnRoles& roles,
                    std::size_t most_units = kMaxUnits);

}  // namespace bmc
