// Reads a data file for a network. docs/data.md says what is accepted; anything else is an InputError.
#pragma once

#include <string>

#include "runtime/data/dataset.hpp"
#include "runtime/data/read_options.hpp"
#include "runtime/data/table.hpp"

namespace bmc {

struct DataFile {
  Dataset data;
  std::vector<std::string> notes;  // of the columns and rows that were passed over
};

DataFile read_data(const std::string& file, const Network& network, const ReadOptions& options = {});

DataFile read_data(const DataTable& table, const Network& network, const ReadOptions& options = {});

}  // namespace bmc
