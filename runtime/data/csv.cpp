#include "runtime/data/csv.hpp"

#include <csv.h>

#include <algorithm>

#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

constexpr unsigned char kOptions = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;
constexpr unsigned char kStrictOptions = kOptions | CSV_STRICT | CSV_STRICT_FINI;

bool starts_like_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos &&
         !read_number(text);
}

}  // namespace

CsvSplitter::CsvSplitter(std::string file, char separator, std::size_t strict_from, Consumer consume)
    : file_(std::move(file)),
      separator_(separator),
      strict_from_(strict_from),
      consume_(std::move(consume)),
      parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), strict_from <= 1 ? kStrictOptions : kOptions);
  csv_set_delim(parser_.get(), separator == kNoSeparator ? ' ' : separator);
  csv_set_blk_size(parser_.get(), std::size_t{1} << 16U);
}

CsvSplitter::~CsvSplitter() {
  csv_free(parser_.get());
}

void CsvSplitter::add_cell(const char* text, std::size_t size) {
  if (text == nullptr && separator_ == ' ') return;
  if (separator_ == kNoSeparator) {
    for (const char character : std::string_view(text, size)) {
      text_.push_back(character);
      cell_ends_.push_back(text_.size());
    }
    return;
  }
  if (size == 1) {
    text_.push_back(*text);
  } else if (size > 1) {
    text_.append(trimmed({text, size}));
  }
  cell_ends_.push_back(text_.size());
}

void CsvSplitter::end_record(int terminator) {
  const bool empty = cell_ends_.size() == (record_ends_.empty() ? 0 : record_ends_.back());
  const bool rest_of_crlf = empty && terminator == '\n' && last_terminator_ == '\r';
  last_terminator_ = terminator;
  if (rest_of_crlf) return;
  record_ends_.push_back(cell_ends_.size());
  if (delivered_ + record_ends_.size() + 1 == strict_from_) csv_set_opts(parser_.get(), kStrictOptions);
}

void CsvSplitter::feed(std::string_view text) {
  std::string spaced;
  if (separator_ == ' ') {
    std::ranges::replace_copy(text, std::back_inserter(spaced), '\t', ' ');
    text = spaced;
  }
  const std::size_t parsed = csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_record, this);
  deliver();
  if (parsed != text.size())
    fail("a quote is out of place; quote the whole cell and double the quotes inside it");
}

void CsvSplitter::finish() {
  const int status = csv_fini(parser_.get(), on_cell, on_record, this);
  deliver();
  if (status != 0) fail("a quote opens here and is never closed");
}

void CsvSplitter::on_cell(void* text, std::size_t size, void* splitter) {
  static_cast<CsvSplitter*>(splitter)->add_cell(static_cast<const char*>(text), size);
}

void CsvSplitter::on_record(int terminator, void* splitter) {
  static_cast<CsvSplitter*>(splitter)->end_record(terminator);
}

void CsvSplitter::deliver() {
  std::vector<std::string_view> cells;
  std::size_t cell = 0;
  std::size_t start = 0;
  for (const std::size_t end : record_ends_) {
    cells.resize(end - cell);
    for (std::string_view& text : cells) {
      text = {text_.data() + start, cell_ends_[cell] - start};
      start = cell_ends_[cell++];
    }
    consume_({++delivered_, cells});
  }
  record_ends_.clear();
  text_.erase(0, start);
  cell_ends_.erase(cell_ends_.begin(), cell_ends_.begin() + static_cast<std::ptrdiff_t>(cell));
  for (std::size_t& end : cell_ends_) end -= start;
}

void CsvSplitter::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}:{}:{}", file_, delivered_ + 1, cell_ends_.size() + 1), std::string(cause));
}

std::vector<std::string> split_list(const std::string& option, std::string_view text) {
  std::vector<std::string> cells;
  CsvSplitter splitter(option, ',', SIZE_MAX, [&](const Record& record) {
    cells.insert(cells.end(), record.cells.begin(), record.cells.end());
  });
  splitter.feed(text);
  splitter.finish();
  if (cells.empty()) cells.emplace_back();
  return cells;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string csv_text(std::string_view text) {
  std::string plain = (starts_like_formula(text) ? "'" : "") + std::string(text);
  if (plain.find_first_of(",;\"\t\r\n") == std::string::npos && trimmed(plain) == plain) return plain;
  std::string quoted(csv_write(nullptr, 0, plain.data(), plain.size()), '\0');
  csv_write(quoted.data(), quoted.size(), plain.data(), plain.size());
  return quoted;
}

std::string_view without_text_guard(std::string_view cell) {
  return cell.starts_with('\'') && starts_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace bmc
