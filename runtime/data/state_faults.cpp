#include "runtime/data/state_faults.hpp"

#include <algorithm>
#include <utility>

#include "grammar/words.hpp"
#include "runtime/data/data_records.hpp"
#include "runtime/data/doubts.hpp"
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

std::string states_line(const Network& network, UnitId unit, const Tally& tally) {
  if (own_spelling(network, unit) != nullptr || tally.values.size() > 2) return "";
  const Spelling pair = tally.values.size() == 2 ? tally.spelling() : Spelling{{tally.values[0].text, "..."}};
  return fmt::format("  states {} = {}, {}\n", unit_source(network, unit), syntax::quote(pair.off()),
                     syntax::quote(pair.on()));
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
  if (codes.empty()) return "";
  return fmt::format("note: if {} stands for a missing cell, say {}\n", listed(codes, text_of),
                     option_for_missing(codes, options));
}

}  // namespace

void require_states(const std::string& file, const Network& network, const TableLayout& layout,
                    const std::vector<Tally>& tallies, std::size_t rows, const ReadOptions& options) {
  for (std::size_t cell = 0; cell < tallies.size(); ++cell) tallies[cell].require_utf8(file, cell);
  const std::vector<UnitId> units = network.visible_units();
  Fault first;
  std::size_t first_column = 0;
  std::string lines;
  for (std::size_t column = 0; column < units.size(); ++column) {
    const std::optional<std::size_t> cell = layout.cell_of[column];
    if (!cell) continue;
    const Fault fault =
        first_fault(layout.names[*cell], tallies[*cell], own_spelling(network, units[column]));
    if (fault.value == nullptr) continue;
    lines += states_line(network, units[column], tallies[*cell]);
    if (first.value == nullptr || fault.value->rows[0] < first.value->rows[0])
      std::tie(first, first_column) = std::pair(fault, column);
  }
  if (first.value == nullptr) return;
  refuse_stray_rows(file, tallies, rows, options);
  const std::size_t cell = layout.cell_of[first_column].value();
  const std::size_t row = first.value->rows[0];
  std::string advice =
      advice_of_missing(*first.value, tallies[cell], own_spelling(network, units[first_column]), options);
  if (first.value->count == 1 && tallies[cell].values.size() > 2) advice += advice_to_skip({row}, options);
  if (!lines.empty()) advice += "note: add this to the network, with off first and on second:\n" + lines;
  throw InputError(fmt::format("{}:{}:{}", file, row, cell + 1), first.cause, advice);
}

}  // namespace bmc
