// Tables that are already in memory.
#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "runtime/data/csv.hpp"

namespace bmc {

// Columns in someone else's arrays.
struct Frame {
  struct Column {
    const double* numbers = nullptr;  // NaN where missing
    std::ptrdiff_t stride = 1;
    std::vector<std::string> words;  // if there are any, the numbers are indices into them
    bool ordered = false;            // whether the order of the words means something
    bool categorical = false;  // whether its type says that it holds categories, even if they are numbers
  };

  std::vector<std::string> header;  // may be empty
  std::size_t rows = 0;
  std::vector<Column> columns;
  const double* weights = nullptr;

  // Spells each row out as a file would, with any weight last, so that one reader serves both.
  void for_each_record(const CsvSplitter::Consumer& consume) const;
};

struct DataTable {
  std::string name;
  std::variant<std::string, Frame> content;  // a file's text, or columns
};

}  // namespace bmc
