#include "runtime/data/state_faults.hpp"

#include <algorithm>
#include <utility>

#include "grammar/words.hpp"
#include "runtime/data/data_records.hpp"
#include "runtime/data/doubts.hpp"
#include "runtime/data/labels.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/text.hpp"

namespace bmc {
namespace {

using Value = Tally::Value;

struct Fault {
  const Value* value = nullptr;
  std::string cause;
};

std::string text_of(const Value& value) {
  return clipped(value.text);
}

Fault unknown_value(const Value& value, const std::string& name, const Tally& tally, const Spelling* own) {
  std::string cause = fmt::format("'{}' in the column '{}' is neither off nor on", text_of(value), name);
  if (own != nullptr) {
    cause += fmt::format(", which the network spells '{}' and '{}'", own->off(), own->on());
  } else if (tally.values.size() > 2) {
    cause += "; the column has more than two values: " + listed(tally.values, text_of, 6);
  }
  return {&value, cause};
}

Fault first_fault(const std::string& name, const Tally& tally, const Spelling* own) {
  const auto is_own = [&](const Value& value) { return read_own_state(value.text, own) != Reading::Unknown; };
  const bool has_own = std::ranges::any_of(tally.values, is_own);
  const Value* off = nullptr;
  const Value* on = nullptr;
  for (const Value& value : tally.values) {
    if (is_own(value)) continue;
    const Reading reading = read_state(value.text, own);
    // Among a unit's own labels, F may be short for one of them, and -1 a missing code.
    const bool doubtful =
        reading == Reading::MinusOne || (value.text.size() == 1 && !read_number(value.text));
    if (reading == Reading::Unknown || (has_own && doubtful)) return unknown_value(value, name, tally, own);
    if (const Value* other = std::exchange(reading == Reading::On ? on : off, &value)) {
      return {&value,
              fmt::format(
                  "the column '{}' holds both {} (row {}) and {} (row {}), which are two values, but both "
                  "would be {}",
                  name, text_of(*other), other->rows[0], text_of(value), value.rows[0],
                  reading == Reading::On ? "on" : "off")};
    }
  }
  return {};
}

Fault unknown_category(const CategoryColumn& column, const std::string& name, const Network& network) {
  if (column.unknown().count == 0) return {};
  const Spelling* own = own_spelling(network, column.unit());
  const std::uint32_t states = network.state_counts[column.unit()];
  const auto quoted = [](const std::string& label) { return "'" + clipped(label) + "'"; };
  return {&column.unknown(),
          fmt::format("'{}' in the column '{}' is none of its unit's {}, which {}", text_of(column.unknown()),
                      name, counted(states, "state"),
                      own != nullptr ? "the network spells " + listed(own->labels, quoted)
                                     : fmt::format("are numbered from 0 to {}", states - 1))};
}

std::string states_line(const Network& network, UnitId unit, const Spelling& spelling) {
  const auto quoted = [](const std::string& label) { return syntax::quote(label); };
  return fmt::format("  states {} = {}\n", unit_source(network, unit),
                     listed(spelling.labels, quoted, kMaxStates));
}

Spelling numbered_from(std::uint32_t first, std::uint32_t states) {
  Spelling spelling;
  for (std::uint32_t state = 0; state < states; ++state)
    spelling.labels.push_back(std::to_string(first + state));
  return spelling;
}

// The labels with which the unit would read the whole column.
std::optional<Spelling> mending_labels(const Network& network, UnitId unit, const Tally& tally) {
  if (own_spelling(network, unit) != nullptr || tally.values.empty()) return std::nullopt;
  const std::uint32_t states = network.state_counts[unit];
  const Tally::Numbers& numbers = tally.numbers;
  if (states != 2 && tally.texts.count == 0 && numbers.whole && numbers.least >= 1 && numbers.most <= states)
    return numbered_from(1, states);
  if (tally.has_more_values || tally.values.size() > states) return std::nullopt;
  Spelling spelling = states == 2 && tally.values.size() == 2 ? tally.spelling() : categories_of(tally);
  spelling.labels.resize(states, "...");
  return spelling;
}

// For a column with more values than its unit has states, which may all be meant.
std::string advice_of_states(const Network& network, UnitId unit, const Tally& tally) {
  if (tally.has_more_values || tally.values.size() <= network.state_counts[unit] ||
      !likely_missing_codes(tally).empty() ||
      std::ranges::any_of(tally.values, [](const Value& value) { return value.count == 1; }))
    return "";
  return fmt::format(
      "note: if these are all states, declare the unit with `of {}`, and give it this line:\n{}",
      tally.values.size(), states_line(network, unit, categories_of(tally)));
}

std::string advice_of_missing(const std::vector<Value>& codes, const ReadOptions& options) {
  return fmt::format("note: if {} stands for a missing cell, say {}\n", listed(codes, text_of),
                     option_for_missing(codes, options));
}

std::string advice_of_missing(const Value& value, const Tally& tally, const Spelling* own,
                              const ReadOptions& options) {
  std::vector<Value> codes = likely_missing_codes(tally);
  if (codes.empty() && (own != nullptr || tally.values.size() != 2)) {
    // Where the first unknown value is a label, the code is rather the rarest.
    codes = tally.odd_values();
    if (own != nullptr || codes.size() != 1 || read_state(codes[0].text, nullptr) != Reading::Unknown)
      codes = {value};
  }
  return codes.empty() ? "" : advice_of_missing(codes, options);
}

}  // namespace

void require_states(const std::string& file, const Network& network, const TableLayout& layout,
                    const std::vector<Tally>& tallies, std::span<const CategoryColumn> categories,
                    std::size_t rows, const ReadOptions& options) {
  for (std::size_t cell = 0; cell < tallies.size(); ++cell) tallies[cell].require_utf8(file, cell);
  const std::vector<UnitId> units = network.visible_units();
  Fault first;
  std::size_t first_column = 0;
  std::string lines;
  bool has_pairs = false;
  auto next_category = categories.begin();
  for (std::size_t column = 0; column < units.size(); ++column) {
    const std::optional<std::size_t> cell = layout.cell_of[column];
    const UnitId unit = units[column];
    const CategoryColumn* category = network.is_categorical(unit) ? &*next_category++ : nullptr;
    if (!cell) continue;
    const Fault fault = category != nullptr
                            ? unknown_category(*category, layout.names[*cell], network)
                            : first_fault(layout.names[*cell], tallies[*cell], own_spelling(network, unit));
    if (fault.value == nullptr) continue;
    if (const std::optional<Spelling> labels = mending_labels(network, unit, tallies[*cell])) {
      lines += states_line(network, unit, *labels);
      has_pairs = has_pairs || category == nullptr;
    }
    if (first.value == nullptr || fault.value->rows[0] < first.value->rows[0])
      std::tie(first, first_column) = std::pair(fault, column);
  }
  if (first.value == nullptr) return;
  refuse_stray_rows(file, layout.header, tallies, rows, options);
  const std::size_t cell = layout.cell_of[first_column].value();
  const std::size_t row = first.value->rows[0];
  const UnitId unit = units[first_column];
  std::string advice;
  if (!network.is_categorical(unit)) {
    advice = advice_of_missing(*first.value, tallies[cell], own_spelling(network, unit), options);
  } else if (!mending_labels(network, unit, tallies[cell])) {
    const std::vector<Value> codes = likely_codes_among_categories(tallies[cell]);
    advice = advice_of_missing(codes.empty() ? std::vector{*first.value} : codes, options);
  }
  advice += advice_of_states(network, unit, tallies[cell]);
  if (first.value->count == 1 && tallies[cell].values.size() > 2) advice += advice_to_skip({row}, options);
  if (!lines.empty())
    advice += fmt::format("note: add this to the network{}:\n{}",
                          has_pairs ? ", with off first and on second" : "", lines);
  throw InputError(fmt::format("{}:{}:{}", file, row, cell + 1), first.cause, advice);
}

void ask_about_numbering(const std::string& file, const Network& network,
                         std::span<const CategoryColumn> categories, Purpose purpose,
                         std::vector<std::string>& notes) {
  std::vector<UnitId> doubted;
  bool some_count_from_zero = false;
  for (const CategoryColumn& column : categories) {
    some_count_from_zero = some_count_from_zero || column.least_number() == 0;
    if (column.least_number() > 0) doubted.push_back(column.unit());
  }
  if (doubted.empty() || (some_count_from_zero && purpose != Purpose::Fit)) return;
  const std::string doubt =
      fmt::format("no cell of {} is 0, so the states may be numbered from 0 or from 1",
                  listed(doubted, [&](UnitId unit) { return network.unit_name(unit); }));
  if (purpose != Purpose::Fit || some_count_from_zero) {
    notes.push_back(
        fmt::format("in {}, {}; they are read from 0, unless a `states` line says otherwise", file, doubt));
    return;
  }
  std::string advice;
  for (const std::uint32_t first : {1, 0}) {
    advice += fmt::format("note: if from {}, put this in the network:\n", first);
    for (const UnitId unit : doubted)
      advice += states_line(network, unit, numbered_from(first, network.state_counts[unit]));
  }
  throw InputError(file, doubt, advice);
}

}  // namespace bmc
