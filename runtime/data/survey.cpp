#include "runtime/data/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "grammar/words.hpp"
#include "runtime/data/unnamed_layout.hpp"
#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

// What one column has held.
struct Tally {
  std::vector<std::string> values;  // up to three that differ in more than their spelling
  bool has_missing = false;
  bool all_numbers = true;

  void add(std::string_view cell, bool decimal_comma) {
    if (std::ranges::find(values, cell) != values.end()) return;
    cell = without_text_guard(cell);
    if (reads_as_missing(cell)) return void(has_missing = true);
    const std::optional<double> number = read_number(cell, decimal_comma);
    all_numbers = all_numbers && number;
    const Reading reading = read_state(cell, nullptr, decimal_comma);
    const auto is_same = [&](const std::string& seen) {
      return equal_ignoring_case(seen, cell) || (number && number == read_number(seen, decimal_comma)) ||
             (reading != Reading::Unknown && is_off(reading) == is_off(read_state(seen, nullptr)) &&
              read_state(seen, nullptr) != Reading::Unknown && !(number && read_number(seen)));
    };
    if (values.size() < 3 && std::ranges::none_of(values, is_same))
      values.push_back(number && cell.find(',') != std::string_view::npos ? fmt::to_string(*number)
                                                                          : std::string(cell));
  }

  static bool is_off(Reading reading) { return reading != Reading::On; }

  // Whether the reader knows its states without a `states` line.
  [[nodiscard]] bool is_plain() const {
    const auto readings = [&](const auto& holds) {
      return std::ranges::count_if(
          values, [&](const std::string& value) { return holds(read_state(value, nullptr)); });
    };
    return readings([](Reading reading) { return reading == Reading::Unknown; }) == 0 &&
           readings(is_off) <= 1;
  }
};

bool is_printable(std::string_view text) {
  return syntax::is_utf8(text) && std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; });
}

class Surveyor {
 public:
  Surveyor(const Table& table, const ReadOptions& options, const ColumnRoles& roles)
      : file_(table.name), roles_(roles), survey_{.reading = options} {
    const auto count = [&](const Record& record) {
      if (record.number < layout_.first_record || std::ranges::all_of(record.cells, &std::string_view::empty))
        return;
      options.job.throw_if_cancelled();
      for (std::size_t cell = 0; cell < std::min(record.cells.size(), tallies_.size()); ++cell)
        tallies_[cell].add(record.cells[cell], layout_.separator == ';');
    };
    if (const auto* frame = std::get_if<Frame>(&table.content)) {
      layout_ = {.cell_count = frame->columns.size(), .header = frame->header};
      survey_.reading.weighted = frame->weights == nullptr;
      tallies_.resize(layout_.cell_count);
      frame->for_each_record(count);
    } else {
      const std::string_view text = without_byte_order_mark(std::get<std::string>(table.content));
      layout_ = guess_layout(file_, text);
      tallies_.resize(layout_.cell_count);
      CsvSplitter splitter(file_, layout_.separator, layout_.first_record, count);
      for_each_piece(text, [&](std::string_view piece) { splitter.feed(piece); });
      splitter.finish();
    }
    // Separators at the ends of the rows make no columns.
    while (!has_header() && !tallies_.empty() && tallies_.back().values.empty()) tallies_.pop_back();
    for (std::size_t cell = 0; cell < tallies_.size(); ++cell)
      names_.emplace_back(has_header() ? without_text_guard(layout_.header[cell]) : fmt::format("x{}", cell));
  }

  Survey run() && {
    std::vector<std::optional<Role>> asked(names_.size());
    std::vector<bool> set_aside(names_.size());
    for (const std::string& name : survey_.reading.ignored_columns)
      set_aside[cell_named(name, "--ignore")] = true;
    if (const auto& name = survey_.reading.weight_column)
      set_aside[cell_named(*name, "--weight-column")] = true;
    for (const std::string& name : roles_.inputs) asked[cell_named(name, "--inputs")] = Role::Input;
    for (const std::string& name : roles_.outputs) {
      if (std::exchange(asked[cell_named(name, "--outputs")], Role::Output) == Role::Input)
        throw UsageError(fmt::format("'{}' cannot be both an input and an output", name));
    }

    std::vector<std::size_t> inputs;
    std::vector<std::size_t> outputs;
    for (std::size_t cell = 0; cell < names_.size(); ++cell) {
      if (set_aside[cell] && asked[cell])
        throw UsageError(fmt::format("'{}' cannot be both a unit and set aside", names_[cell]));
      if (set_aside[cell]) continue;
      if (!asked[cell] && survey_.reading.weighted && is_named_like_a_count(names_[cell]) &&
          tallies_[cell].all_numbers)
        throw InputError(
            file_,
            fmt::format("the column '{0}' may hold row counts; say --weight-column {0} or --ignore {0}",
                        names_[cell]));
      const Role role = asked[cell].value_or(roles_.outputs.empty() ? Role::Output : Role::Input);
      const std::string why = !asked[cell] && !roles_.inputs.empty() && !roles_.outputs.empty()
                                  ? "named neither as an input nor as an output"
                                  : why_not(cell, role, asked[cell].has_value());
      if (why.empty()) {
        (role == Role::Input ? inputs : outputs).push_back(cell);
      } else if (asked[cell] || !has_header()) {
        throw InputError(file_,
                         fmt::format("the column '{}' cannot be an {}: {}{}", names_[cell],
                                     role == Role::Input ? "input" : "output", why,
                                     has_header() ? "" : ". Without a header no column can be left out"));
      } else {
        survey_.left_out.emplace_back(
            names_[cell].empty() ? fmt::format("column {}", cell + 1) : names_[cell], why);
        if (is_named_like_a_count(names_[cell])) survey_.reading.ignored_columns.push_back(names_[cell]);
      }
    }
    if (outputs.empty())
      throw InputError(file_, "no column can be an output",
                       fmt::format("{}\n", fmt::join(survey_.notes(), "\n")));
    if (!has_header() && !inputs.empty() && inputs.back() > outputs.front())
      throw InputError(
          file_, "without a header, the inputs must be the first columns, since the model will read them so");

    Network& network = survey_.network;
    network.name = syntax::identifier_from(std::filesystem::path(file_).stem());
    network.coding = Coding::Binary;
    for (const std::size_t cell : inputs)
      declare(cell, tallies_[cell].values.size() > 2 ? Role::RealInput : Role::Input);
    for (const std::size_t cell : outputs) declare(cell, Role::Output);
    return std::move(survey_);
  }

 private:
  [[nodiscard]] bool has_header() const { return !layout_.header.empty(); }

  [[nodiscard]] std::size_t cell_named(const std::string& name, std::string_view option) const {
    auto found = std::ranges::find(names_, name);
    if (found == names_.end())
      found = std::ranges::find_if(
          names_, [&](const std::string& own) { return equal_ignoring_case(own, trimmed(name)); });
    if (found != names_.end()) return found - names_.begin();
    throw InputError(file_,
                     fmt::format("{}: there is no column '{}'{}", option, name,
                                 has_header() ? syntax::suggestion(name, std::vector<std::string_view>(
                                                                             names_.begin(), names_.end()))
                                              : "; without a header they are x0, x1 and so on"));
  }

  // Empty if the column can take the role.
  [[nodiscard]] std::string why_not(std::size_t cell, Role role, bool asked) const {
    const Tally& tally = tallies_[cell];
    if (names_[cell].empty()) return "it has no name";
    if (!is_printable(names_[cell])) return "its name is not one line of UTF-8";
    if (std::ranges::count(names_, names_[cell]) > 1)
      throw InputError(file_, fmt::format("two columns are named '{}'", names_[cell]));
    const bool must_stay = (asked || !has_header()) && tally.is_plain();
    if (tally.values.empty() && !must_stay) return "it is empty";
    if (tally.values.size() == 1 && !must_stay) return "it is constant";
    if (role == Role::Input && tally.has_missing) return "an input may not have missing cells";
    if (tally.values.size() <= 2)
      return std::ranges::all_of(tally.values, is_printable) ? "" : "its values are not lines of UTF-8";
    if (!tally.all_numbers) return "it has more than two values";
    return role == Role::Input ? "" : "it has more than two values, so it can only be among the --inputs";
  }

  void declare(std::size_t cell, Role role) {
    Network& network = survey_.network;
    network.declare(names_[cell], {}, role);
    std::vector<std::string> values = tallies_[cell].values;
    if (role == Role::RealInput || tallies_[cell].is_plain()) return;
    std::ranges::sort(values, {}, [&](std::string value) {
      std::ranges::transform(value, value.begin(), [](unsigned char byte) { return std::tolower(byte); });
      return std::pair(read_number(value).value_or(0), value);
    });
    network.spelling_of.back() = network.spellings.size();
    network.spellings.push_back({values[0], values[1]});
  }

  const std::string& file_;
  const ColumnRoles& roles_;
  Survey survey_;
  TableLayout layout_;
  std::vector<Tally> tallies_;
  std::vector<std::string> names_;
};

}  // namespace

ReadOptions Survey::reading_of_validation() const {
  ReadOptions options = reading;
  options.named_columns_optional = true;
  return options;
}

std::vector<std::string> Survey::notes() const {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [column, why] : left_out) by_reason[why].push_back(column);
  std::vector<std::string> lines;
  for (const auto& [why, columns] : by_reason)
    lines.push_back(fmt::format("leaving out {} ({})", listed(columns, std::identity{}, 100), why));
  return lines;
}

Survey survey_table(const Table& table, const ReadOptions& options, const ColumnRoles& roles) {
  return Surveyor(table, options, roles).run();
}

}  // namespace bmc
