#include "runtime/data/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "grammar/words.hpp"
#include "runtime/data/tally.hpp"
#include "runtime/data/unnamed_layout.hpp"
#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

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
        tallies_[cell].add(record.cells[cell], record.number, layout_.separator == ';');
    };
    if (const auto* frame = std::get_if<Frame>(&table.content)) {
      layout_ = {.cell_count = frame->columns.size(), .header = frame->header};
      survey_.reading.weighted = frame->weights == nullptr;
      tallies_.resize(layout_.cell_count);
      frame->for_each_record(count);
    } else {
      const std::string_view text = without_byte_order_mark(std::get<std::string>(table.content));
      layout_ = guess_layout(file_, text, roles.has_header);
      if (!has_header() && !roles.has_header) survey_.row_taken_for_data = layout_.first_record;
      if (!std::ranges::all_of(layout_.header, syntax::is_utf8))
        throw InputError(file_, "the header is not UTF-8 text; save the file as CSV in UTF-8");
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
    read_options();
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> outputs;
    for (std::size_t cell = 0; cell < names_.size(); ++cell) {
      if (const std::optional<Role> role = role_of(cell))
        (role == Role::Input ? inputs : outputs).push_back(cell);
    }
    if (outputs.empty())
      throw InputError(file_, "no column can be an output",
                       fmt::format("{}\n", fmt::join(survey_.notes(), "\n")));
    if (!has_header() && !inputs.empty() && inputs.back() > outputs.front())
      throw InputError(
          file_, "without a header, the inputs must be the first columns, since the model will read them so");

    survey_.network.name = syntax::identifier_from(std::filesystem::path(file_).stem());
    survey_.network.coding = Coding::Binary;
    for (const std::size_t cell : inputs)
      declare(cell, tallies_[cell].values.size() > 2 ? Role::RealInput : Role::Input);
    for (const std::size_t cell : outputs) declare(cell, Role::Output);
    return std::move(survey_);
  }

 private:
  enum class Use : std::uint8_t { Unnamed, Input, Output, SetAside };

  [[nodiscard]] bool has_header() const { return !layout_.header.empty(); }

  void read_options() {
    uses_.resize(names_.size());
    const auto assign = [&](const std::vector<std::string>& names, std::string_view option, Use use) {
      for (const std::string& name : names) {
        const Use before = std::exchange(uses_[cell_named(name, option)], use);
        if (before != Use::Unnamed && before != use)
          throw UsageError(fmt::format("{}: the column '{}' has another use already", option, name));
      }
    };
    assign(survey_.reading.ignored_columns, "--ignore", Use::SetAside);
    if (const auto& name = survey_.reading.weight_column) assign({*name}, "--weight-column", Use::SetAside);
    assign(roles_.inputs, "--inputs", Use::Input);
    assign(roles_.outputs, "--outputs", Use::Output);
  }

  // Nothing if the column is left out.
  std::optional<Role> role_of(std::size_t cell) {
    if (uses_[cell] == Use::SetAside) return std::nullopt;
    const std::string& name = names_[cell];
    const bool asked = uses_[cell] != Use::Unnamed;
    if (!asked && survey_.reading.weighted && is_named_like_a_count(name) && tallies_[cell].row_of_text == 0)
      throw InputError(
          file_,
          fmt::format("the column '{0}' may hold row counts; say --weight-column {0} or --ignore {0}", name));
    const Role role =
        (asked ? uses_[cell] == Use::Output : roles_.outputs.empty()) ? Role::Output : Role::Input;
    const bool unwanted = !asked && !roles_.inputs.empty() && !roles_.outputs.empty();
    const std::string why =
        unwanted ? "it is neither among the --inputs nor the --outputs" : why_not(cell, role, asked);
    if (why.empty()) return role;
    if (asked || !has_header()) {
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
    if (!is_printable(names_[cell])) return "its name is not one line";
    if (std::ranges::count(names_, names_[cell]) > 1)
      throw InputError(file_, fmt::format("two columns are named '{}'", names_[cell]));
    const bool must_stay = (asked || !has_header()) && tally.is_plain();
    if (tally.values.empty() && !must_stay) return "it is empty";
    if (tally.values.size() == 1 && !must_stay)
      return tally.has_missing ? "it has one value, since empty cells and NA are missing ones"
                               : "it is constant";
    if (role == Role::Input && tally.has_missing) return "an input may not have missing cells";
    if (tally.values.size() <= 2)
      return std::ranges::all_of(tally.values, is_printable) ? "" : "its values are not lines of UTF-8";
    const auto shown = [](const std::string& text) {
      return is_printable(text) && text.size() < 40 ? fmt::format("'{}'", text) : "a cell";
    };
    if (role == Role::Input)
      return tally.row_of_text == 0
                 ? ""
                 : fmt::format("it has more than two values, and {} in row {} is no number",
                               shown(tally.first_text), tally.row_of_text);
    if (tally.row_of_text == 0) return "it has more than two values, so it can only be among the --inputs";
    return fmt::format("it has a third value, {} in row {}", shown(tally.values[2]), tally.row_of_third);
  }

  void declare(std::size_t cell, Role role) {
    Network& network = survey_.network;
    network.declare(names_[cell], {}, role);
    if (role == Role::RealInput || tallies_[cell].is_plain()) return;
    network.spelling_of.back() = network.spellings.size();
    network.spellings.push_back(tallies_[cell].spelling());
  }

  const std::string& file_;
  const ColumnRoles& roles_;
  Survey survey_;
  TableLayout layout_;
  std::vector<Tally> tallies_;
  std::vector<std::string> names_;
  std::vector<Use> uses_;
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
  if (row_taken_for_data)
    lines.push_back(fmt::format(
        "found no header, so row {} is data and the columns are x0, x1 and so on; --header says otherwise",
        *row_taken_for_data));
  for (const auto& [why, columns] : by_reason)
    lines.push_back(fmt::format("leaving out {} ({})", listed(columns, std::identity{}, 100), why));
  return lines;
}

Survey survey_table(const Table& table, const ReadOptions& options, const ColumnRoles& roles) {
  return Surveyor(table, options, roles).run();
}

}  // namespace bmc
