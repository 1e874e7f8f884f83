// Tells a text table's records of data from its other rows, and says which it passed over.
#pragma once

#include "runtime/data/table_layout.hpp"

namespace bmc {

class DataRecords {
 public:
  // `consume` gets at least the layout's count of cells. They are all empty in an empty record.
  DataRecords(const std::string& file, const TableLayout& layout, const ReadOptions& options,
              CsvSplitter::Consumer consume);

  void feed(std::string_view text) { splitter_.feed(text); }

  // Returns notes.
  std::vector<std::string> finish();

 private:
  void sort(const Record& record);
  void pass_over_title(const Record& record);
  void hand_over(const Record& record);
  [[nodiscard]] bool is_comment(const Record& record) const;

  const std::string& file_;
  const TableLayout& layout_;
  const ReadOptions& options_;
  CsvSplitter::Consumer consume_;
  std::vector<std::string_view> empty_cells_;
  std::vector<std::size_t> titles_;
  std::vector<std::size_t> data_above_header_;
  std::vector<std::size_t> comments_;
  std::vector<std::size_t> blank_lines_;  // since the last record
  std::size_t row_of_totals_ = 0;         // if the last record was one
  std::size_t rows_named_total_ = 0;
  CsvSplitter splitter_;
};

// A line for an InputError's detail.
std::string advice_to_skip(const std::vector<std::size_t>& rows, const ReadOptions& options);

}  // namespace bmc
