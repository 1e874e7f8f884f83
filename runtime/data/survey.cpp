#include "runtime/data/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>
#include <utility>

#include "grammar/words.hpp"
#include "runtime/data/data_records.hpp"
#include "runtime/data/doubts.hpp"
#include "runtime/data/labels.hpp"
#include "runtime/data/unnamed_layout.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

using Value = Tally::Value;

constexpr std::size_t kFewRows = 50;  // among more, a third value that occurs once is rather a slip

bool is_printable(std::string_view text) {
  return syntax::is_utf8(text) && std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; });
}

std::string shown(const Value& value) {
  const bool fits = is_printable(value.text) && value.text.size() < 40;
  return fmt::format("{} in row {}", fits ? fmt::format("'{}'", value.text) : "a cell", value.rows[0]);
}

class Surveyor {
 public:
  Surveyor(const DataTable& table, const ReadOptions& options, const ColumnRoles& roles)
      : file_(table.name),
        frame_(std::get_if<Frame>(&table.content)),
        options_(options),
        roles_(roles),
        survey_{.reading = options} {
    if (frame_ != nullptr) {
      layout_ = {.cell_count = frame_->columns.size(), .header = frame_->header};
      tallies_.resize(layout_.cell_count);
      frame_->for_each_record([&](const Record& record) { count(record); });
    } else {
      count_text(without_byte_order_mark(std::get<std::string>(table.content)));
    }
    if (rows_ == 0) throw InputError(file_, "there are no rows of data");
    // Separators at the ends of the rows make no columns.
    while (!has_header() && !tallies_.empty() && tallies_.back().values.empty()) tallies_.pop_back();
    for (std::size_t cell = 0; cell < tallies_.size(); ++cell) {
      names_.emplace_back(has_header() ? without_text_guard(layout_.header[cell]) : fmt::format("x{}", cell));
      ++columns_named_[names_.back()];
    }
  }

  Survey run(std::size_t most_units) && {
    read_options();
    refuse_stray_rows(file_, layout_.header, tallies_, rows_, options_);
    check_on_labels();
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> outputs;
    for (std::size_t cell = 0; cell < names_.size(); ++cell) {
      if (const std::optional<Role> role = role_of(cell))
        (role == Role::Input ? inputs : outputs).push_back(cell);
    }
    note_left_out();
    if (outputs.empty())
      throw InputError(file_, "no column can be an output",
                       fmt::format("{}\n", fmt::join(survey_.notes, "\n")));
    if (!has_header() && !inputs.empty() && inputs.back() > outputs.front())
      throw InputError(
          file_, "without a header, the inputs must be the first columns, since the model will read them so");
    if (inputs.size() + outputs.size() > most_units) {
      throw InputError(file_, fmt::format("the table has {} usable columns, past the search's limit of {}",
                                          inputs.size() + outputs.size(), most_units));
    }

    survey_.network.name = syntax::identifier_from(std::filesystem::path(file_).stem());
    survey_.network.coding = Coding::Binary;
    for (const std::size_t cell : inputs)
      declare(cell, holds_quantities(cell, Role::Input) ? Role::RealInput : Role::Input);
    for (const std::size_t cell : outputs) declare(cell, Role::Output);
    note_labels();
    return std::move(survey_);
  }

 private:
  enum class Use : std::uint8_t { Unnamed, Input, Output, SetAside };

  [[nodiscard]] bool has_header() const { return !layout_.header.empty(); }

  void count(const Record& record) {
    options_.job.throw_if_cancelled();
    ++rows_;
    for (std::size_t cell = 0; cell < tallies_.size(); ++cell)
      tallies_[cell].add(record.cells[cell], record.number, options_, layout_.separator == ';');
  }

  void count_text(std::string_view text) {
    layout_ = guess_layout(file_, text, options_, roles_.has_header);
    if (!std::ranges::all_of(layout_.header, syntax::is_utf8))
      throw InputError(file_, "the header is not UTF-8 text; save the file as CSV in UTF-8");
    tallies_.resize(layout_.cell_count);
    DataRecords records(file_, layout_, options_, [&](const Record& record) {
      if (!record.is_empty() || options_.empty == EmptyCell::Off) return count(record);
      ++empty_records_;
    });
    for_each_piece(text, [&](std::string_view piece) { records.feed(piece); });
    survey_.notes = records.finish();
    if (!has_header() && !roles_.has_header) {
      survey_.notes.push_back(fmt::format(
          "found no header, so row {} is data and the columns are x0, x1 and so on; {} says otherwise",
          layout_.first_record, option("header")));
    }
  }

  void read_options() {
    uses_.resize(names_.size());
    const auto assign = [&](const std::vector<std::string>& names, std::string_view option, Use use) {
      for (const std::string& name : names) {
        const std::size_t cell = cell_named(name, option);
        const Use before = std::exchange(uses_[cell], use);
        if (before != Use::Unnamed && before != use)
          throw UsageError(fmt::format("{}: the column '{}' has another use already", option, name));
        if (use == Use::SetAside) tallies_[cell] = {};
      }
    };
    assign(options_.ignored_columns, option("ignore"), Use::SetAside);
    if (const auto& name = options_.weight_column) assign({*name}, option("weight_column"), Use::SetAside);
    assign(roles_.inputs, option("inputs"), Use::Input);
    assign(roles_.outputs, option("outputs"), Use::Output);
  }

  // One list of labels may serve many tables, so it is wrong only if none of them occurs.
  void check_on_labels() {
    std::vector<std::string> absent = roles_.on_labels;
    std::erase_if(absent, [&](const std::string& label) {
      return std::ranges::any_of(tallies_,
                                 [&](const Tally& tally) { return value_named(tally, label).has_value(); });
    });
    if (absent.empty()) return;
    const std::string doubt =
        fmt::format("{}: no column has the value '{}'", option("on"), fmt::join(absent, "' or '"));
    if (absent.size() == roles_.on_labels.size()) throw InputError(file_, doubt);
    survey_.notes.push_back(doubt);
  }

  // Nothing if the column is left out.
  std::optional<Role> role_of(std::size_t cell) {
    if (uses_[cell] == Use::SetAside) return std::nullopt;
    const std::string& name = names_[cell];
    const bool asked = uses_[cell] != Use::Unnamed;
    const bool has_weights = frame_ != nullptr && frame_->weights != nullptr;
    if (!asked && !has_weights && is_named_like_a_count(name) && tallies_[cell].texts.count == 0)
      throw InputError(file_, question_of_counts(name));
    const Role role =
        (asked ? uses_[cell] == Use::Output : roles_.outputs.empty()) ? Role::Output : Role::Input;
    const bool unwanted = !asked && !roles_.inputs.empty() && !roles_.outputs.empty();
    const bool numbers_rows = cell == 0 && layout_.has_row_numbers && !asked;
    std::string why = numbers_rows ? "it numbers the rows"
                                   : fmt::format("it is neither among the {} nor the {}", option("inputs"),
                                                 option("outputs"));
    if (!unwanted && !numbers_rows) why = why_not(cell, role, asked);
    if (why.empty()) return role;
    if (asked || (!has_header() && !numbers_rows)) {
      throw InputError(
          file_,
          fmt::format("the column '{}' cannot be an {}: {}{}", name, role == Role::Input ? "input" : "output",
                      why, has_header() ? "" : ". Without a header no column can be left out"));
    }
    survey_.left_out.emplace_back(name.empty() ? fmt::format("column {}", cell + 1) : name, why);
    if (is_named_like_a_count(name)) survey_.reading.ignored_columns.push_back(name);
    return std::nullopt;
  }

  [[nodiscard]] std::size_t cell_named(const std::string& name, std::string_view option) const {
    auto found = std::ranges::find(names_, name);
    if (found == names_.end()) found = std::ranges::find(names_, folded(name), folded);
    if (found != names_.end()) return found - names_.begin();
    throw InputError(file_,
                     fmt::format("{}: there is no column '{}'{}", option, name,
                                 has_header() ? syntax::suggestion(name, std::vector<std::string_view>(
                                                                             names_.begin(), names_.end()))
                                              : "; without a header they are x0, x1 and so on"));
  }

  [[nodiscard]] bool is_named_by_on(const Tally& tally) const {
    return std::ranges::any_of(
        roles_.on_labels, [&](const std::string& label) { return value_named(tally, label).has_value(); });
  }

  void ask_about_codes(std::size_t cell, Role role) const {
    const Tally& tally = tallies_[cell];
    const bool two_values = tally.values.size() == 2;
    // The reader watches an input's quantities.
    const bool quantities = role == Role::Input && !two_values && tally.texts.count == 0;
    if (options_.lists_every_code() || quantities || (two_values && is_named_by_on(tally))) return;
    const std::vector<Value> codes = likely_missing_codes(tally);
    if (codes.empty()) return;
    const std::string& code = codes[0].text;
    throw InputError(
        fmt::format("{}:{}:{}", file_, codes[0].rows[0], cell + 1),
        fmt::format("is '{}' in the column '{}' a missing code? If so, say {}; if it is a value, say {}",
                    clipped(code), names_[cell], option_for_missing(codes, options_),
                    two_values ? fmt::format("which is on with {}", option("on")) : option("missing", "''")));
  }

  // Empty if the column can take the role.
  [[nodiscard]] std::string why_not(std::size_t cell, Role role, bool asked) const {
    const Tally& tally = tallies_[cell];
    const std::string& name = names_[cell];
    if (name.empty()) return "it has no name";
    if (!is_printable(name)) return "its name is not one line";
    if (columns_named_.at(name) > 1) throw InputError(file_, fmt::format("two columns are named '{}'", name));
    if (!asked && has_header() && is_row_id(name, tally, rows_))
      return fmt::format("it numbers the rows, so it is used only if named among the {}", option("inputs"));
    ask_about_codes(cell, role);
    const bool many = tally.values.size() > 2;
    const bool ticks = !many && options_.empty == EmptyCell::Off && tally.empty_cells > 0;
    const bool needed = asked || !has_header() || (many && is_typed_as_categories(cell));
    if (!holds_quantities(cell, role)) {
      std::string why =
          many ? why_not_categories(tally, role, needed) : why_not_with_few_values(tally, ticks, needed);
      if (!why.empty()) return why;
    }
    if (role == Role::Input && tally.missing_cells + (ticks ? 0 : tally.empty_cells) > 0)
      return "an input may not have missing cells";
    tally.require_utf8(file_, cell);
    return std::ranges::all_of(tally.values, is_printable, &Value::text)
               ? ""
               : "one of its values is not one line";
  }

  [[nodiscard]] std::string why_not_with_few_values(const Tally& tally, bool ticks, bool needed) const {
    if (tally.values.size() == 2) {
      return ticks && !tally.is_plain() && !is_named_by_on(tally)
                 ? fmt::format("it has two labels and empty cells; {} says which label is a tick",
                               option("on"))
                 : "";
    }
    if (needed && tally.is_plain()) return "";
    if (tally.values.empty()) return "it is empty";
    const Reading reading = read_state(tally.values[0].text, nullptr);
    const bool may_be_a_tick = reading == Reading::On || reading == Reading::Unknown;
    if (ticks && may_be_a_tick) return "";
    if (may_be_a_tick && !options_.empty && tally.empty_cells + empty_records_ > 0)
      return fmt::format("it has one value, and empty cells; if those are boxes that were not ticked, say {}",
                         option("empty", "off"));
    if (!tally.merged.empty())
      return fmt::format("it is constant, since '{}' and '{}' are one value", clipped(tally.merged[0]),
                         clipped(tally.merged[1]));
    return tally.missing_cells + (ticks ? 0 : tally.empty_cells) > 0 ? "it has one value, and missing cells"
                                                                     : "it is constant";
  }

  [[nodiscard]] bool is_typed_as_categories(std::size_t cell) const {
    return frame_ != nullptr && frame_->columns[cell].categorical;
  }

  [[nodiscard]] bool holds_quantities(std::size_t cell, Role role) const {
    return role == Role::Input && tallies_[cell].values.size() > 2 && tallies_[cell].texts.count == 0 &&
           !is_typed_as_categories(cell);
  }

  // `needed` overrules the signs that values are not meant as categories.
  [[nodiscard]] std::string why_not_categories(const Tally& tally, Role role, bool needed) const {
    const bool numbers = tally.texts.count == 0;
    if (!numbers && tally.is_varied() && tally.numbers.count > static_cast<double>(tally.texts.count) &&
        (tally.has_more_values || !needed))
      return fmt::format("it has many numbers, and {} is none", shown(tally.texts));
    if (numbers && (tally.has_more_values || (tally.is_varied() && !needed))) {
      return fmt::format(
          "it has more than {} different numbers, as a measurement does{}",
          needed ? Tally::kMostValues : Tally::kMostLevels,
          role == Role::Input ? "" : fmt::format("; it can be among the {}", option("inputs")));
    }
    if (tally.has_more_values)
      return fmt::format("it has more than {} different values, as names or free text do",
                         Tally::kMostValues);
    if (!tally.synonyms.empty())
      return fmt::format("'{}' and '{}' may be one of its values or two", clipped(tally.synonyms[0]),
                         clipped(tally.synonyms[1]));
    if (const std::vector<Value> codes = likely_codes_among_categories(tally);
        !codes.empty() && !options_.lists_every_code()) {
      return fmt::format("{} may be a missing code; say {}, or {} if it is a value", shown(codes[0]),
                         option_for_missing(codes, options_), option("missing", "''"));
    }
    if (needed) return "";
    const std::size_t filled = rows_ - tally.empty_cells - tally.missing_cells;
    if (filled < 2 * tally.values.size()) return "few of its values occur twice, as in names or measurements";
    const Value rarest = tally.odd_values().back();
    if (tally.values.size() == 3 && rarest.count == 1 && filled > kFewRows)
      return fmt::format("it has a third value only once, {}; {} can name a missing code", shown(rarest),
                         option("missing"));
    return "";
  }

  void declare(std::size_t cell, Role role) {
    Network& network = survey_.network;
    const Tally& tally = tallies_[cell];
    network.declare(names_[cell], {}, role,
                    role == Role::RealInput ? 2 : std::max<std::size_t>(2, tally.values.size()));
    if (role == Role::RealInput) return;
    if (tally.values.empty() && options_.empty != EmptyCell::Off)
      survey_.notes.push_back(fmt::format("the column '{}' has no known cell", names_[cell]));
    if (!tally.merged.empty())
      merges_.push_back(fmt::format("'{}' as '{}' in {}", tally.merged[1], tally.merged[0], names_[cell]));
    const bool ordered = tally.values.size() > 2 ? is_typed_as_categories(cell)
                                                 : frame_ != nullptr && frame_->columns[cell].ordered;
    const std::vector<std::string> order = ordered ? frame_->columns[cell].words : std::vector<std::string>{};
    const Labels labels = tally.values.size() > 2
                              ? Labels{categories_of(tally, order)}
                              : choose_labels(names_[cell], tally, roles_.on_labels, order);
    if (!labels.states) return;
    network.spelling_of.back() = network.spellings.size();
    network.spellings.push_back(*labels.states);
    if (labels.by_alphabet) by_alphabet_.push_back(network.unit_count() - 1);
  }

  void note_left_out() {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const auto& [column, why] : survey_.left_out) by_reason[why].push_back(column);
    for (const auto& [why, columns] : by_reason) {
      const std::string of_each = why.starts_with("it ") ? "each" + why.substr(2) : "for each, " + why;
      survey_.notes.push_back(fmt::format("leaving out {} ({})", listed(columns, std::identity{}, 100),
                                          columns.size() > 1 ? of_each : why));
    }
  }

  void note_labels() {
    if (!merges_.empty()) survey_.notes.push_back("reading " + listed(merges_, std::identity{}, 100));
    if (!by_alphabet_.empty())
      survey_.notes.push_back(fmt::format("by the alphabet, on is {}; {} says otherwise",
                                          on_labels(survey_.network, by_alphabet_), option("on")));
  }

  const std::string& file_;
  const Frame* frame_;  // null for text
  const ReadOptions& options_;
  const ColumnRoles& roles_;
  Survey survey_;
  TableLayout layout_;
  std::size_t rows_ = 0;
  std::size_t empty_records_ = 0;
  std::vector<Tally> tallies_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> columns_named_;
  std::vector<Use> uses_;
  std::vector<std::string> merges_;
  std::vector<UnitId> by_alphabet_;
};

}  // namespace

Survey survey_table(const DataTable& table, const ReadOptions& options, const ColumnRoles& roles,
                    std::size_t most_units) {
  return Surveyor(table, options, roles).run(most_units);
}

}  // namespace bmc
