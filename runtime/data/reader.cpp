#include "runtime/data/reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runtime/data/data_records.hpp"
#include "runtime/data/doubts.hpp"
#include "runtime/data/state_faults.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

constexpr std::size_t kTopLines = 100;                    // read before the layout is decided
constexpr std::size_t kTopBytes = std::size_t{1} << 28U;  // unless they are longer than this
constexpr std::size_t kRecordsPastFault = 100'000;        // searched for the other spellings of a column
constexpr std::size_t kDigitsTallied = 100;

struct Column {
  const Spelling* own = nullptr;
  bool is_input = false;
  std::array<std::size_t, 6> counts{};  // by Reading
  std::size_t category = 0;             // for a categorical unit, which CategoryColumn reads it

  [[nodiscard]] bool has(Reading reading) const { return counts.at(static_cast<std::size_t>(reading)) > 0; }
};

class Reader {
 public:
  Reader(const std::string& file, const Network& network, TableLayout layout, const ReadOptions& options)
      : file_(file),
        network_(network),
        layout_(std::move(layout)),
        options_(options),
        tallies_(layout_.cell_count),
        builder_(network, *options.job.ranks),
        quantities_(builder_.format().input_count()) {
    for (const UnitId unit : network.visible_units()) {
      columns_.push_back(
          {own_spelling(network, unit), is_input(network.roles[unit]), {}, categories_.size()});
      if (network.is_categorical(unit)) categories_.emplace_back(network, unit, options, decimal_comma());
    }
  }

  [[nodiscard]] const TableLayout& layout() const { return layout_; }

  void add(const Record& record) {
    const bool has_inputs = builder_.format().input_count() > 0;
    if (!record.is_empty() || options_.empty == EmptyCell::Off) return add_row(record);
    if (options_.purpose == Purpose::Predict && !has_inputs) {
      builder_.add_row(std::vector<double>(columns_.size(), NAN), record.number);
    } else if (options_.purpose == Purpose::Predict || options_.purpose == Purpose::Score) {
      builder_.add_empty_record();
    }
  }

  void add_row(const Record& record) {
    options_.job.throw_if_cancelled();
    record_ = record.number;
    ++rows_;
    if (first_fault_ != 0 && record_ > first_fault_ + kRecordsPastFault) check_states();
    const RowFormat& format = builder_.format();
    char* row = builder_.begin_row();
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const std::optional<std::size_t> cell = layout_.cell_of[column];
      if (!cell) {
        format.put_value(row, column, NAN);
      } else if (format.is_real(column)) {
        format.put(row, column, read_input(record.cells[*cell], *cell, column));
      } else if (!categories_.empty() && format.is_categorical(column)) {
        format.put(row, column, read_category(record.cells[*cell], *cell, columns_[column]));
      } else {
        format.put(row, column, read_cell(record.cells[*cell], *cell, columns_[column]));
      }
    }
    builder_.finish_row(
        layout_.weight_cell ? read_weight(record.cells[*layout_.weight_cell], *layout_.weight_cell) : 1,
        record_);
  }

  // Those who hand over a bare array of numbers have chosen them, so that no quantity in it is doubted.
  DataFile finish(std::vector<std::string> notes, bool bare_array = false) && {
    check_states();
    if (!bare_array && !options_.lists_every_code()) ask_about_codes();
    ask_about_ticks(notes);
    if (!bare_array) ask_about_numbering(file_, network_, categories_, options_.purpose, notes);
    if (!layout_.unused_columns.empty()) {
      notes.push_back(fmt::format("in {}, ignoring {}: {}", file_,
                                  counted(layout_.unused_columns.size(), "column"),
                                  listed(layout_.unused_columns, std::identity{}, 100)));
    }
    DataFile result{std::move(builder_).finish(options_.weight_kind), std::move(notes)};
    result.data.source = file_;
    if (result.data.filled_records() == 0) throw InputError(file_, "there are no rows of data");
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

  [[noreturn]] void fail_missing(std::size_t cell, std::string_view what,
                                 const std::string& detail = "") const {
    fail(cell, fmt::format("the {} '{}' is missing; only outputs may be", what, name_of(cell)),
         detail + advice_to_skip({record_}, options_));
  }

  [[nodiscard]] std::string name_of(std::size_t cell) const { return layout_.names[cell]; }
  [[nodiscard]] bool decimal_comma() const { return layout_.separator == ';'; }

  double read_real(std::string_view text, std::size_t cell, std::string_view what) {
    const std::optional<double> number = read_number(text, decimal_comma());
    if (!number && options_.is_missing(text)) fail_missing(cell, what);
    if (!number) {
      fail(cell,
           fmt::format("'{}' in the column '{}' is not a finite number{}", clipped(text), name_of(cell),
                       read_number(text, true)
                           ? "; decimal commas are read only in files separated by semicolons"
                           : ""),
           read_number(text, true) ? "" : advice_to_skip({record_}, options_));
    }
    if (const std::size_t mark = text.find_first_of(".,");
        decimal_comma() && mark != std::string_view::npos) {
      if (decimal_mark_ == 0) decimal_mark_ = text[mark];
      if (decimal_mark_ != text[mark]) {
        fail(cell, fmt::format("'{}' is ambiguous: earlier numbers have '{}' as their decimal mark, so this "
                               "'{}' may group thousands",
                               text, decimal_mark_, text[mark]));
      }
    }
    return *number;
  }

  double read_input(std::string_view text, std::size_t cell, std::size_t column) {
    if (!options_.missing.empty() && options_.is_missing(text, decimal_comma())) fail_missing(cell, "input");
    const double number = read_real(text, cell, "input");
    quantities_[column].add(number, record_);
    return number;
  }

  double read_weight(std::string_view text, std::size_t cell) {
    const double weight = read_real(text, cell, "row weight");
    if (weight < 0) fail(cell, fmt::format("the row weight {} is negative", weight));
    return weight;
  }

  Cell read_cell(std::string_view text, std::size_t cell, Column& column) {
    // Nearly every cell of a large file is a digit, so only the first of those are tallied.
    const bool digit = column.own == nullptr && (text == "1" || text == "0" || text == "-1");
    Reading reading = Reading::Unknown;
    if (digit && options_.missing.empty()) {
      reading = text[0] == '1' ? Reading::On : (text[0] == '0' ? Reading::Zero : Reading::MinusOne);
    } else {
      reading = options_.read(without_text_guard(text), column.own, decimal_comma());
    }
    const std::size_t count = ++column.counts.at(static_cast<std::size_t>(reading));
    if (!digit || count <= kDigitsTallied || reading == Reading::Missing) tally(text, reading, cell, column);
    return reading == Reading::Missing ? Cell::Missing : static_cast<Cell>(reading == Reading::On);
  }

  Category read_category(std::string_view text, std::size_t cell, const Column& column) {
    const CategoryColumn::Seen& seen = categories_[column.category].read(text, record_);
    if (seen.cell == Category::Missing && column.is_input) fail_missing(cell, "input");
    if (!seen.cell && first_fault_ == 0) first_fault_ = record_;
    if (seen.count <= kDigitsTallied) tallies_[cell].add(text, record_, options_, decimal_comma());
    return seen.cell.value_or(Category::Missing);
  }

  void tally(std::string_view text, Reading reading, std::size_t cell, const Column& column) {
    if (reading == Reading::Missing && column.is_input)
      fail_missing(cell, "input",
                   text.empty() ? fmt::format("note: if an empty cell is a box that was not ticked, say {}\n",
                                              option("empty", "off"))
                                : "");
    if (reading == Reading::Unknown && first_fault_ == 0) first_fault_ = record_;
    tallies_[cell].add(text, record_, options_, decimal_comma());
  }

  void check_states() const {
    require_states(file_, network_, layout_, tallies_, categories_, rows_, options_);
  }

  void ask_about_codes() {
    for (std::size_t column = 0; column < quantities_.size(); ++column) {
      const std::optional<Tally::Value> code = quantities_[column].likely_code();
      if (!code) continue;
      const std::size_t cell = layout_.cell_of[column].value();
      record_ = code->rows[0];
      fail(cell,
           fmt::format("{} is far from the other numbers in the column '{}'; is it a missing code?",
                       code->text, name_of(cell)),
           fmt::format("note: if it is, fill those cells in or remove their rows, since an input may not be "
                       "missing; if not, say {}\n",
                       option("missing", "''")));
    }
  }

  // A fit to a column that is never off would be worthless, but a score or a prediction may be meant so.
  void ask_about_ticks(std::vector<std::string>& notes) const {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < columns_.size() && !options_.empty; ++index) {
      const Column& column = columns_[index];
      const std::optional<std::size_t> cell = layout_.cell_of[index];
      if (!cell || !column.has(Reading::On) || column.has(Reading::Off) || column.has(Reading::Zero) ||
          column.has(Reading::MinusOne))
        continue;
      if (const std::size_t empty = tallies_[*cell].empty_cells; empty > 1 && 10 * empty >= rows_)
        names.push_back(name_of(*cell));
    }
    if (names.empty()) return;
    const std::string doubt = fmt::format(
        "the cells of {} are on or empty, and never off; say {} if an empty cell is a box that was not "
        "ticked, or else {}",
        listed(names, std::identity{}), option("empty", "off"), option("empty", "missing"));
    if (options_.purpose == Purpose::Fit) throw InputError(file_, doubt);
    notes.push_back(fmt::format("in {}, {}", file_, doubt));
  }

  const std::string& file_;
  const Network& network_;
  TableLayout layout_;
  const ReadOptions& options_;
  std::vector<Column> columns_;  // the inputs and then the outputs
  std::vector<CategoryColumn> categories_;
  std::vector<Tally> tallies_;  // by cell
  DatasetBuilder builder_;
  std::vector<CodeWatch> quantities_;  // by input
  std::size_t record_ = 0;
  std::size_t rows_ = 0;
  std::size_t first_fault_ = 0;
  char decimal_mark_ = 0;
};

using Consume = std::function<void(std::string_view)>;

DataFile read_text(const std::string& file, const std::function<void(const Consume&)>& for_pieces,
                   const Network& network, const ReadOptions& options) {
  std::string top;
  std::size_t top_lines = 0;
  std::optional<Reader> reader;
  std::optional<DataRecords> records;
  const auto start = [&] {
    top = std::string(without_byte_order_mark(top));
    reader.emplace(file, network, find_layout(file, top, network, options), options);
    records.emplace(file, reader->layout(), options, [&](const Record& record) { reader->add(record); });
    records->feed(top);
  };
  for_pieces([&](std::string_view piece) {
    if (records) return records->feed(piece);
    top += piece;
    top_lines += std::ranges::count_if(piece, [](char byte) { return byte == '\n' || byte == '\r'; });
    if (top_lines > kTopLines || top.size() > kTopBytes) start();
  });
  if (!records) start();
  std::vector<std::string> notes = records->finish();
  return std::move(*reader).finish(std::move(notes));
}

}  // namespace

DataFile read_data(const std::string& file, const Network& network, const ReadOptions& options) {
  return read_text(file, [&](const Consume& consume) { read_pieces(file, consume); }, network, options);
}

DataFile read_data(const DataTable& table, const Network& network, const ReadOptions& options) {
  if (const auto* text = std::get_if<std::string>(&table.content))
    return read_text(
        table.name, [&](const Consume& consume) { for_each_piece(*text, consume); }, network, options);
  const auto& frame = std::get<Frame>(table.content);
  Reader reader(table.name, network, find_layout(table.name, frame, network, options), options);
  frame.for_each_record([&](const Record& record) { reader.add_row(record); });
  return std::move(reader).finish({}, frame.header.empty());
}

}  // namespace bmc
