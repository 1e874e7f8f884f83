#include "runtime/data/reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "grammar/words.hpp"
#include "runtime/data/csv.hpp"
#include "runtime/network/source_text.hpp"
#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

constexpr std::size_t kTopLines = 100;                    // read before the layout is decided
constexpr std::size_t kTopBytes = std::size_t{1} << 28U;  // unless they are longer than this
constexpr std::size_t kRecordsPastFault = 100'000;        // searched for the other spellings of a column

// A cell as a message may show it.
std::string clipped(std::string_view text) {
  std::string shown(text.substr(0, 60));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return shown;
}

// What a binary column has held so far.
struct Column {
  const Spelling* own = nullptr;
  std::array<std::size_t, 6> first_record{};  // by Reading; 0 if there was none
  std::vector<std::string> spellings;  // one for each known Reading seen, and the first few unknown ones
  std::string first_unknown;

  [[nodiscard]] std::size_t first(Reading reading) const {
    return first_record.at(static_cast<std::size_t>(reading));
  }
};

class Reader {
 public:
  Reader(const std::string& file, const Network& network, TableLayout layout, const Job& job)
      : file_(file),
        network_(network),
        layout_(std::move(layout)),
        units_(network.visible_units()),
        builder_(network, *job.ranks),
        job_(job) {
    for (const UnitId unit : units_) columns_.push_back({own_spelling(network, unit)});
  }

  [[nodiscard]] const TableLayout& layout() const { return layout_; }

  void add(const Record& record) {
    if (record.number < layout_.first_record || std::ranges::all_of(record.cells, &std::string_view::empty))
      return;
    add_row(record);
  }

  void add_row(const Record& record) {
    job_.throw_if_cancelled();
    record_ = record.number;
    if (first_fault_ != 0 && record_ > first_fault_ + kRecordsPastFault) fail_spellings();
    if (record.cells.size() < layout_.cell_count ||
        !std::ranges::all_of(record.cells.subspan(layout_.cell_count), &std::string_view::empty)) {
      fail(std::min(record.cells.size(), layout_.cell_count),
           fmt::format("this row has {}, but the {} has {}", counted(record.cells.size(), "cell"),
                       layout_.header.empty() ? "first" : "header", layout_.cell_count));
    }
    const RowFormat& format = builder_.format();
    char* row = builder_.begin_row();
    for (std::size_t column = 0; column < units_.size(); ++column) {
      const std::optional<std::size_t> cell = layout_.cell_of[column];
      if (!cell) {
        format.put(row, column, Cell::Missing);
      } else if (format.is_real(column)) {
        format.put(row, column, read_real(record.cells[*cell], *cell, "input"));
      } else {
        format.put(row, column, read_cell(record.cells[*cell], *cell, column));
      }
    }
    builder_.finish_row(
        layout_.weight_cell ? read_weight(record.cells[*layout_.weight_cell], *layout_.weight_cell) : 1);
  }

  DataFile finish() && {
    if (first_fault_ != 0) fail_spellings();
    DataFile result{std::move(builder_).finish(), layout_.unused_columns};
    if (result.data.record_count == 0) throw InputError(file_, "there are no rows of data");
    const double total = sum_over(
        *result.data.holders, std::accumulate(result.data.weights.begin(), result.data.weights.end(), 0.0));
    if (total == 0 || !std::isfinite(total))
      throw InputError(file_, total == 0 ? "the row weights are all zero"
                                         : "the row weights add up to more than a double holds");
    return result;
  }

 private:
  [[noreturn]] void fail(std::size_t cell, const std::string& cause, const std::string& detail = "") const {
    throw InputError(fmt::format("{}:{}:{}", file_, record_, cell + 1), cause, detail);
  }

  [[nodiscard]] std::string name_of(std::size_t cell) const {
    return layout_.header.empty() ? network_.unit_name(units_[cell]) : layout_.header[cell];
  }

  double read_real(std::string_view text, std::size_t cell, std::string_view what) {
    const std::optional<double> number = read_number(text, layout_.separator == ';');
    if (!number && reads_as_missing(text))
      fail(cell, fmt::format("the {} '{}' is missing; only outputs may be", what, name_of(cell)));
    if (!number) {
      fail(cell, fmt::format("'{}' in the column '{}' is not a finite number{}", clipped(text), name_of(cell),
                             read_number(text, true)
                                 ? "; decimal commas are read only in files separated by semicolons"
                                 : ""));
    }
    if (const std::size_t mark = text.find_first_of(".,");
        layout_.separator == ';' && mark != std::string_view::npos) {
      if (decimal_mark_ == 0) decimal_mark_ = text[mark];
      if (decimal_mark_ != text[mark]) {
        fail(cell, fmt::format("'{}' is ambiguous: earlier numbers have '{}' as their decimal mark, so this "
                               "'{}' may group thousands",
                               text, decimal_mark_, text[mark]));
      }
    }
    return *number;
  }

  double read_weight(std::string_view text, std::size_t cell) {
    const double weight = read_real(text, cell, "row weight");
    if (weight < 0) fail(cell, fmt::format("the row weight {} is negative", weight));
    return weight;
  }

  Cell read_cell(std::string_view text, std::size_t cell, std::size_t index) {
    Column& column = columns_[index];
    Reading reading = Reading::Unknown;
    if (column.own == nullptr &&
        (text == "1" || text == "0" || text == "-1")) {  // nearly every cell of a large file
      reading = text[0] == '1' ? Reading::On : (text[0] == '0' ? Reading::Zero : Reading::MinusOne);
    } else {
      reading = read_state(without_text_guard(text), column.own, layout_.separator == ';');
    }
    if (column.first(reading) == 0 || reading == Reading::Unknown)
      note_new_spelling(text, reading, cell, index);
    return reading == Reading::Missing ? Cell::Missing : static_cast<Cell>(reading == Reading::On);
  }

  void note_new_spelling(std::string_view text, Reading reading, std::size_t cell, std::size_t index) {
    Column& column = columns_[index];
    if (column.first(reading) == 0) column.first_record.at(static_cast<std::size_t>(reading)) = record_;
    if (reading == Reading::Missing) {
      if (is_input(network_.roles[units_[index]]))
        fail(cell, fmt::format("the input '{}' is missing; only outputs may be", name_of(cell)));
      return;
    }
    if (column.first(Reading::Zero) != 0 && column.first(Reading::MinusOne) != 0) {
      fail(cell, fmt::format("the column '{}' holds both 0 (row {}) and -1 (row {}), but a unit has two "
                             "states; leave missing cells empty",
                             name_of(cell), column.first(Reading::Zero), column.first(Reading::MinusOne)));
    }
    if (reading == Reading::Unknown && column.first_unknown.empty()) column.first_unknown = clipped(text);
    if (reading == Reading::Unknown && first_fault_ == 0) first_fault_ = record_;
    const bool known = std::ranges::any_of(
        column.spellings, [&](const std::string& seen) { return equal_ignoring_case(seen, text); });
    if (!known && column.spellings.size() < 6) column.spellings.emplace_back(text);
  }

  // Reports the first unknown spelling, with every `states` line that the file needs.
  [[noreturn]] void fail_spellings() {
    std::optional<std::size_t> first;
    std::string lines;
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      const Column& column = columns_[index];
      if (column.first(Reading::Unknown) == 0) continue;
      if (!first && column.first(Reading::Unknown) == first_fault_) first = index;
      if (column.own != nullptr || column.spellings.size() > 2) continue;
      std::vector<std::string> pair = column.spellings;
      std::ranges::sort(pair);
      pair.resize(2, "...");
      lines += fmt::format("  states {} = {}, {}\n", unit_source(network_, units_[index]),
                           syntax::quote(pair[0]), syntax::quote(pair[1]));
    }
    const Column& column = columns_[first.value()];
    const std::size_t cell = layout_.cell_of[*first].value();
    std::string cause =
        fmt::format("'{}' in the column '{}' is neither off nor on", column.first_unknown, name_of(cell));
    if (column.own != nullptr) {
      cause += fmt::format(", which the network spells '{}' and '{}'", column.own->off, column.own->on);
    } else if (column.spellings.size() > 2) {
      cause += "; the column has more than two values: " + listed(column.spellings, clipped);
    }
    record_ = first_fault_;
    fail(cell, cause,
         lines.empty() ? "" : "note: add this to the network, with off first and on second:\n" + lines);
  }

  const std::string& file_;
  const Network& network_;
  TableLayout layout_;
  std::vector<UnitId> units_;
  std::vector<Column> columns_;
  DatasetBuilder builder_;
  Job job_;
  std::size_t record_ = 0;
  std::size_t first_fault_ = 0;
  char decimal_mark_ = 0;
};

using Consume = std::function<void(std::string_view)>;

DataFile read_text(const std::string& file, const std::function<void(const Consume&)>& for_pieces,
                   const Network& network, const ReadOptions& options) {
  std::string top;
  std::size_t top_lines = 0;
  std::optional<Reader> reader;
  std::optional<CsvSplitter> splitter;
  const auto start = [&] {
    top = std::string(without_byte_order_mark(top));
    reader.emplace(file, network, find_layout(file, top, network, options), options.job);
    splitter.emplace(file, reader->layout().separator, reader->layout().first_record,
                     [&](const Record& record) { reader->add(record); });
    splitter->feed(top);
  };
  for_pieces([&](std::string_view piece) {
    if (splitter) return splitter->feed(piece);
    top += piece;
    top_lines += std::ranges::count_if(piece, [](char byte) { return byte == '\n' || byte == '\r'; });
    if (top_lines > kTopLines || top.size() > kTopBytes) start();
  });
  if (!splitter) start();
  splitter->finish();
  return std::move(*reader).finish();
}

}  // namespace

std::string DataFile::note_of_unused_columns(const std::string& file) const {
  return fmt::format("in {}, ignoring {}: {}", file, counted(unused_columns.size(), "column"),
                     listed(unused_columns, std::identity{}, 100));
}

DataFile read_data(const std::string& file, const Network& network, const ReadOptions& options) {
  return read_text(file, [&](const Consume& consume) { read_pieces(file, consume); }, network, options);
}

DataFile read_data(const Table& table, const Network& network, const ReadOptions& options) {
  if (const auto* text = std::get_if<std::string>(&table.content))
    return read_text(
        table.name, [&](const Consume& consume) { for_each_piece(*text, consume); }, network, options);
  const auto& frame = std::get<Frame>(table.content);
  Reader reader(table.name, network, find_layout(table.name, frame, network, options), options.job);
  frame.for_each_record([&](const Record& record) { reader.add_row(record); });
  return std::move(reader).finish();
}

}  // namespace bmc
