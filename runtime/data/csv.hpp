// Delimited text: splitting it with libcsv, and quoting for it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace bmc {

struct Record {
  std::size_t number = 0;  // from 1, counting empty rows, as a spreadsheet does
  std::span<const std::string_view> cells;

  [[nodiscard]] bool is_empty() const { return std::ranges::all_of(cells, &std::string_view::empty); }
};

inline constexpr char kNoSeparator = '\0';  // each character is a cell

// Splits text into records of trimmed cells. A space as the separator stands for any run of blanks.
class CsvSplitter {
 public:
  using Consumer = std::function<void(const Record&)>;

  // A stray quote can swallow whole rows, so from record `strict_from` on it is an InputError.
  CsvSplitter(std::string file, char separator, std::size_t strict_from, Consumer consume);
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;
  ~CsvSplitter();

  void feed(std::string_view text);
  void finish();

 private:
  static void on_cell(void* text, std::size_t size, void* splitter);
  static void on_record(int terminator, void* splitter);
  void add_cell(const char* text, std::size_t size);
  void end_record(int terminator);
  void deliver();
  [[noreturn]] void fail(std::string_view cause) const;

  std::string file_;
  char separator_;
  std::size_t strict_from_;
  Consumer consume_;
  std::unique_ptr<csv_parser> parser_;

  // libcsv's callbacks only collect, so that no exception has to pass through C.
  std::string text_;
  std::vector<std::size_t> cell_ends_;
  std::vector<std::size_t> record_ends_;
  std::size_t delivered_ = 0;
  int last_terminator_ = 0;
};

// The cells of one line with commas, as an option lists them.
std::vector<std::string> split_list(const std::string& option, std::string_view text);

std::string_view without_byte_order_mark(std::string_view text);

// A cell that a spreadsheet shows as this text and never runs as a formula.
std::string csv_text(std::string_view text);

// Takes off the apostrophe that csv_text may have put in front.
std::string_view without_text_guard(std::string_view cell);

}  // namespace bmc
