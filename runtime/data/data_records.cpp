#include "runtime/data/data_records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

std::string rows_named(const std::vector<std::size_t>& rows) {
  return fmt::format("row{} {}", rows.size() == 1 ? "" : "s", listed(rows, std::identity{}));
}

bool is_named_total(const Record& record) {
  const std::string_view name = *std::ranges::find_if_not(record.cells, &std::string_view::empty);
  return name.size() > 2 && is_one_of(name.substr(0, name.size() - (name.ends_with(':') ? 1 : 0)),
                                      {"total", "totals", "grand total", "sum"});
}

}  // namespace

DataRecords::DataRecords(const std::string& file, const TableLayout& layout, const ReadOptions& options,
                         CsvSplitter::Consumer consume)
    : file_(file),
      layout_(layout),
      options_(options),
      consume_(std::move(consume)),
      empty_cells_(layout.cell_count),
      splitter_(file, layout.separator, layout.first_record, [this](const Record& record) { sort(record); }) {
}

void DataRecords::sort(const Record& record) {
  if (options_.skipped_rows.contains(record.number)) return;
  if (record.number < layout_.first_record) return pass_over_title(record);
  // A blank line is a record only in a table of one column, and not at its end.
  if (record.cells.empty()) {
    if (layout_.cell_count == 1) blank_lines_.push_back(record.number);
    return;
  }
  if (is_comment(record)) return comments_.push_back(record.number);
  for (const std::size_t number : blank_lines_) consume_({number, empty_cells_});
  blank_lines_.clear();
  if (record.is_empty()) return consume_({record.number, empty_cells_});
  hand_over(record);
}

void DataRecords::pass_over_title(const Record& record) {
  if (!layout_.header.empty() && record.number + 1 == layout_.first_record) {
    if (data_above_header_.empty()) return;
    throw InputError(
        fmt::format("{}:{}:1", file_, data_above_header_[0]),
        fmt::format("this looks like data, but the header is below it, in row {}; move the header to the top",
                    record.number),
        advice_to_skip(data_above_header_, options_));
  }
  if (record.is_empty() || record.cells[0].starts_with('#')) return;
  const auto blanks = std::ranges::count(record.cells, "");
  const auto filled = std::ssize(record.cells) - blanks;
  const bool like_data = record.cells.size() >= layout_.cell_count &&
                         (filled > 1 || layout_.cell_count == 1) &&
                         2 * (std::ranges::count_if(record.cells, is_value) - blanks) > filled;
  if (like_data) data_above_header_.push_back(record.number);
  titles_.push_back(record.number);
}

void DataRecords::hand_over(const Record& record) {
  const std::size_t width = layout_.cell_count;
  if (record.cells.size() < width ||
      !std::ranges::all_of(record.cells.subspan(width), &std::string_view::empty)) {
    throw InputError(fmt::format("{}:{}:{}", file_, record.number, std::min(record.cells.size(), width) + 1),
                     fmt::format("this row has {}, but the {} has {}", counted(record.cells.size(), "cell"),
                                 layout_.header.empty() ? "first" : "header", width),
                     advice_to_skip({record.number}, options_));
  }
  // Totals with no empty cell are refused for their values.
  const bool total = is_named_total(record);
  rows_named_total_ += total ? 1 : 0;
  row_of_totals_ = total && std::ranges::count(record.cells, "") > 0 ? record.number : 0;
  consume_(record);
}

// A row as wide as the table may have an id such as "# 12".
bool DataRecords::is_comment(const Record& record) const {
  const std::string_view first = record.cells[0];
  if (first != "#" && !first.starts_with("# ")) return false;
  return record.cells.size() != layout_.cell_count || layout_.cell_count == 1 || layout_.separator == ' ' ||
         layout_.separator == kNoSeparator;
}

std::vector<std::string> DataRecords::finish() {
  splitter_.finish();
  if (row_of_totals_ != 0 && rows_named_total_ == 1) {
    throw InputError(fmt::format("{}:{}:1", file_, row_of_totals_), "this looks like a row of totals",
                     advice_to_skip({row_of_totals_}, options_));
  }
  std::vector<std::string> notes;
  if (!titles_.empty())
    notes.push_back(fmt::format("in {}, skipping the title in {}", file_, rows_named(titles_)));
  if (!comments_.empty())
    notes.push_back(fmt::format("in {}, skipping the comment in {}", file_, rows_named(comments_)));
  if (options_.purpose == Purpose::Validate && !options_.skipped_rows.empty()) {
    notes.push_back(fmt::format("in {} too, skipping {}", file_,
                                rows_named({options_.skipped_rows.begin(), options_.skipped_rows.end()})));
  }
  return notes;
}

std::string advice_to_skip(const std::vector<std::size_t>& rows, const ReadOptions& options) {
  std::set<std::size_t> all = options.skipped_rows;
  all.insert(rows.begin(), rows.end());
  return fmt::format("note: to pass over {} of a file, say {}\n", rows_named(rows),
                     option("skip_rows", fmt::to_string(fmt::join(all, ","))));
}

}  // namespace bmc
