// Reads a data file for a network. docs/data.md says what is accepted; anything else is an InputError.
#pragma once

#include <string>

#include "runtime/data/dataset.hpp"
#include "runtime/data/table_layout.hpp"

namespace bmc {

struct DataFile {
  Dataset data;
  std::vector<std::string> unused_columns;

  [[nodiscard]] std::string note_of_unused_columns(const std::string& file) const;
};

DataFile read_data(const std::string& file, const Network& network, const ReadOptions& options = {});

DataFile read_data(const Table& table, const Network& network, const ReadOptions& options = {});

}  // namespace bmc
