#include "runtime/data/table_layout.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "grammar/words.hpp"
#include "runtime/data/foreign_files.hpp"
#include "runtime/data/top_rows.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

// A record near the top, under one separator.
struct Candidate {
  char separator = ',';
  std::size_t number = 0;
  std::vector<std::string> cells;
  bool comment = false;
  bool spans_next = false;  // the next row has a cell for each of this one's
  bool starts_row_numbers = false;
  std::size_t filled = 0;
  std::size_t values = 0;  // cells that read as a state or a number
  std::size_t names = 0;   // cells that name a unit

  // A title in the first cell may be padded to the table's width.
  [[nodiscard]] bool could_head(const Candidate& data) const {
    const bool padded_title = filled == 1 && cells.size() > 1 && !cells[0].empty();
    return cells.size() == data.cells.size() && filled + 1 >= cells.size() && !padded_title &&
           !looks_like_data();
  }
  [[nodiscard]] bool looks_like_data() const { return 2 * values > filled; }
};

class LayoutFinder {
 public:
  LayoutFinder(const std::string& file, const Network& network, const ReadOptions& options)
      : file_(file), network_(network), options_(options), units_(network.visible_units()) {
    needed_ = options.with_outputs ? units_.size() : network.inputs().size();
    for (std::size_t column = 0; column < units_.size(); ++column) {
      exact_.emplace(name_of(column), column);
      const auto [entry, added] = any_case_.emplace(folded(name_of(column)), column);
      if (!added) entry->second = std::nullopt;
    }
  }

  TableLayout run(std::string_view top) {
    if (const std::optional<TopRow> bits = first_bit_string(file_, top, options_); bits && !fits(1))
      return by_position({kNoSeparator, bits->number, bits->cells});
    std::optional<Candidate> header;
    std::optional<Candidate> first_data;
    std::optional<Candidate> foreign_header;
    const auto fit = [&](const Candidate& row) {
      return std::pair(row.values == row.filled && fits(row.cells.size()), row.values);
    };
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      std::optional<Candidate> above;
      bool in_data = false;
      for (const Candidate& row : split(top, separator)) {
        if (is_header(row) && (!header || rank_as_header(row) > rank_as_header(*header))) header = row;
        if (in_data) continue;
        in_data = !row.comment &&
                  (row.looks_like_data() || (row.values > 0 && row.filled > 1 && fits(row.cells.size())));
        if (in_data && (!first_data || fit(row) > fit(*first_data))) {
          first_data = row;
          foreign_header = above && above->could_head(row) ? above : std::nullopt;
        }
        above = row;
      }
    }
    // A title may mention a unit or two, but then the data below it fit without a header.
    const bool only_a_title = header && header->names < needed_ && first_data &&
                              fits(first_data->cells.size()) && !foreign_header &&
                              header->separator != first_data->separator;
    if (header && !only_a_title) return by_name(*header);
    if (foreign_header) return by_name(*foreign_header);
    if (!first_data) {
      throw InputError(file_,
                       fmt::format("found neither data nor a header that names the units {}", names_from(0)));
    }
    return by_position(*first_data);
  }

  [[nodiscard]] TableLayout run(const Frame& frame) const {
    Candidate row{.cells = frame.header, .names = 1};
    row.cells.resize(frame.columns.size(), "NA");
    TableLayout layout = frame.header.empty() ? by_position(row) : by_name(row, frame.weights != nullptr);
    layout.names.resize(frame.columns.size());
    layout.first_record = 1;
    if (frame.weights != nullptr) {
      layout.weight_cell = layout.names.size();
      layout.names.emplace_back("weights");
    }
    layout.cell_count = layout.names.size();
    return layout;
  }

 private:
  [[nodiscard]] std::string name_of(std::size_t column) const { return network_.unit_name(units_[column]); }
  [[nodiscard]] bool fits(std::size_t cells) const { return cells == needed_ || cells == units_.size(); }

  [[nodiscard]] std::string names_from(std::size_t first) const {
    return listed(std::span(units_).subspan(first), [&](UnitId unit) { return network_.unit_name(unit); });
  }

  [[nodiscard]] std::optional<std::size_t> column_named(std::string_view cell) const {
    cell = without_text_guard(cell);
    if (const auto exact = exact_.find(std::string(cell)); exact != exact_.end()) return exact->second;
    // A # at the start of a header may be a comment's mark, or a part of the name.
    const std::string name = folded(cell);
    for (const std::string& form : {name, name.starts_with('#') ? name.substr(1) : "# " + name}) {
      if (const auto near = any_case_.find(form); near != any_case_.end()) return near->second;
    }
    return std::nullopt;
  }

  // Units may be named like values ("y", "1"). Then only a row that names them all is a header.
  [[nodiscard]] bool is_header(const Candidate& row) const {
    return row.names > 0 && (!row.looks_like_data() || row.names == units_.size());
  }

  // A title, split at its spaces, can name as many units as the header does.
  static std::tuple<std::size_t, bool, bool, bool> rank_as_header(const Candidate& row) {
    return {row.names, row.spans_next, !row.comment, row.separator != ' '};
  }

  [[nodiscard]] std::vector<Candidate> split(std::string_view top, char separator) const {
    std::vector<Candidate> rows;
    const std::vector<TopRow> top_rows = split_top(file_, top, separator, options_);
    for (std::span rest(top_rows); !rest.empty(); rest = rest.subspan(1)) {
      Candidate& row =
          rows.emplace_back(Candidate{separator, rest[0].number, rest[0].cells, rest[0].comment});
      row.starts_row_numbers = starts_with_row_numbers(rest);
      std::vector<std::size_t> named;
      for (std::size_t index = 0; index < row.cells.size(); ++index) {
        const std::string& cell = row.cells[index];
        if (cell.empty()) continue;
        const Spelling* own = index < units_.size() ? own_spelling(network_, units_[index]) : nullptr;
        ++row.filled;
        if (read_number(cell, separator == ';') || options_.read(cell, own, false) != Reading::Unknown)
          ++row.values;
        if (const auto column = column_named(cell)) named.push_back(*column);
      }
      row.spans_next = rest.size() == 1 || rest[1].cells.size() >= row.filled;
      std::ranges::sort(named);
      row.names = std::unique(named.begin(), named.end()) - named.begin();
    }
    return rows;
  }

  [[noreturn]] void fail(const Candidate& row, std::size_t cell, const std::string& cause) const {
    throw InputError(row.number == 0 ? file_ : fmt::format("{}:{}:{}", file_, row.number, cell + 1), cause);
  }

  [[nodiscard]] TableLayout by_position(const Candidate& row) const {
    if ((options_.weight_column || !options_.ignored_columns.empty()) &&
        options_.purpose != Purpose::Validate) {
      fail(row, 0,
           fmt::format("{} and {} name columns, but this file has no header", option("weight_column"),
                       option("ignore")));
    }
    std::size_t count = row.cells.size();
    const std::size_t first =
        row.starts_row_numbers && !fits(count) && count == units_.size() + 1 && !row.cells.back().empty() ? 1
                                                                                                          : 0;
    while (!fits(count) && count > 0 && row.cells[count - 1].empty()) --count;
    if (!fits(count - first)) {
      fail(row, 0,
           fmt::format("this row has {} and there is no header, so it needs one for each of {}: {}",
                       counted(row.cells.size(), "cell"), counted(units_.size(), "visible unit"),
                       names_from(0)));
    }
    TableLayout layout{row.separator, row.number, count};
    layout.cell_of.resize(units_.size());
    for (std::size_t column = 0; column < needed_; ++column) layout.cell_of[column] = first + column;
    layout.names = network_.unit_names(units_);
    layout.names.insert(layout.names.begin(), first, "");
    if (first > 0) layout.unused_columns = {"the row numbers"};
    return layout;
  }

  // Marks the column that an option names, and returns it.
  std::optional<std::size_t> take_cell(const Candidate& header, const std::string& name,
                                       std::string_view option, std::vector<bool>& taken) const {
    auto found = std::ranges::find(header.cells, name);
    if (found == header.cells.end()) found = std::ranges::find(header.cells, folded(name), folded);
    if (found == header.cells.end() && options_.purpose == Purpose::Validate) return std::nullopt;
    if (found == header.cells.end())
      fail(header, 0, fmt::format("{}: the header has no column '{}'", option, name));
    taken[found - header.cells.begin()] = true;
    return found - header.cells.begin();
  }

  [[nodiscard]] TableLayout by_name(const Candidate& header, bool has_weights = false) const {
    TableLayout layout{header.separator, header.number + 1, header.cells.size(), header.cells};
    while (layout.cell_count > 0 && layout.header[layout.cell_count - 1].empty()) --layout.cell_count;
    layout.names = header.cells;
    layout.cell_of.resize(units_.size());
    std::vector<bool> set_aside(header.cells.size());
    for (const std::string& name : options_.ignored_columns)
      take_cell(header, name, option("ignore"), set_aside);
    if (options_.weight_column)
      layout.weight_cell = take_cell(header, *options_.weight_column, option("weight_column"), set_aside);

    std::vector<std::size_t> unused;
    for (std::size_t cell = 0; cell < layout.cell_count; ++cell) {
      if (set_aside[cell]) continue;
      const std::optional<std::size_t> column = column_named(header.cells[cell]);
      if (!column) unused.push_back(cell);
      if (!column || *column >= needed_) continue;
      if (const std::optional<std::size_t> other = std::exchange(layout.cell_of[*column], cell)) {
        fail(
            header, cell,
            fmt::format("columns {} and {} both name the unit '{}'", *other + 1, cell + 1, name_of(*column)));
      }
    }
    std::vector<std::size_t> absent;
    for (std::size_t column = 0; column < needed_; ++column) {
      if (!layout.cell_of[column]) absent.push_back(column);
    }
    if (!absent.empty() && !std::ranges::all_of(header.cells, syntax::is_utf8))
      fail(header, 0, "the header is not UTF-8 text; save the file as CSV in UTF-8");
    if (!absent.empty()) {
      fail(header, 0,
           fmt::format(
               "the header has no column for {}{}",
               listed(absent, [&](std::size_t column) { return name_of(column); }),
               header.names == 0 ? "; rename its columns, or remove it to match them by position" : ""));
    }
    for (const std::size_t cell : unused) {
      const std::string& name = header.cells[cell];
      if (!has_weights && options_.purpose != Purpose::Predict && is_named_like_a_count(name))
        fail(header, cell, question_of_counts(name));
      layout.unused_columns.push_back(name.empty() ? fmt::format("column {}", cell + 1) : name);
    }
    return layout;
  }

  const std::string& file_;
  const Network& network_;
  const ReadOptions& options_;
  std::vector<UnitId> units_;
  std::size_t needed_ = 0;
  std::unordered_map<std::string, std::size_t> exact_;
  std::unordered_map<std::string, std::optional<std::size_t>>
      any_case_;  // empty where two units differ only in case
};

}  // namespace

bool is_named_like_a_count(std::string_view column) {
  return is_one_of(trimmed(column), {"freq", "frequency", "count", "counts", "weight", "weights"});
}

std::string question_of_counts(const std::string& column) {
  return fmt::format("the column '{}' may hold row counts; say {} or {}", column,
                     option("weight_column", column), option("ignore", column));
}

TableLayout find_layout(const std::string& file, std::string_view top, const Network& network,
                        const ReadOptions& options) {
  require_delimited_text(file, top);
  return LayoutFinder(file, network, options).run(top);
}

TableLayout find_layout(const std::string& name, const Frame& frame, const Network& network,
                        const ReadOptions& options) {
  return LayoutFinder(name, network, options).run(frame);
}

}  // namespace bmc
