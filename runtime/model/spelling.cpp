#include "runtime/model/spelling.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "runtime/support/text.hpp"

namespace bmc {
namespace {

Reading read_common(std::string_view text, std::optional<double> number) {
  if (number == 1) return Reading::On;
  if (number == 0) return Reading::Zero;
  if (number == -1) return Reading::MinusOne;
  if (is_one_of(text, {"yes", "y", "true", "t"})) return Reading::On;
  if (is_one_of(text, {"no", "n", "false", "f"})) return Reading::Off;
  return reads_as_missing(text) ? Reading::Missing : Reading::Unknown;
}

}  // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return equal_ignoring_case(text, word); });
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

std::string folded(std::string_view text) {
  std::string result(trimmed(text));
  std::ranges::transform(result, result.begin(), [](unsigned char byte) { return std::tolower(byte); });
  return result;
}

std::optional<double> read_number(std::string_view text, bool decimal_comma) {
  if (decimal_comma && text.find(',') != std::string_view::npos) {
    std::string pointed(text);
    std::ranges::replace(pointed, ',', '.');
    return read_number(pointed);
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

bool spells(std::string_view text, std::optional<double> number, std::string_view label) {
  return equal_ignoring_case(text, trimmed(label)) || (number && number == read_number(label));
}

bool reads_as_missing(std::string_view text) {
  return is_one_of(text, {"", "NA", "NaN", "?", "N/A", "#N/A", "NULL", ".", "<NA>"});
}

bool is_value(std::string_view text) {
  return read_number(text, true) || read_common(text, std::nullopt) != Reading::Unknown;
}

// Numbers are compared by value, so that `states sex = "1", "2"` also reads 2.0.
std::optional<std::uint32_t> labelled_state(std::string_view text, const Spelling& own, bool decimal_comma) {
  if (const auto exact = std::ranges::find(own.labels, text); exact != own.labels.end())
    return exact - own.labels.begin();
  const std::optional<double> number = read_number(text, decimal_comma);
  std::optional<std::uint32_t> found;
  for (std::uint32_t state = 0; state < own.labels.size(); ++state) {
    if (!spells(text, number, own.labels[state])) continue;
    if (found) return std::nullopt;
    found = state;
  }
  return found;
}

std::optional<std::uint32_t> read_category(std::string_view text, const Network& network, UnitId unit,
                                           bool decimal_comma) {
  if (const Spelling* own = own_spelling(network, unit)) {
    if (const std::optional<std::uint32_t> state = labelled_state(text, *own, decimal_comma)) return state;
    const auto reads_as_a_number = [](const std::string& label) {
      return read_number(label) || is_one_of(label, {"yes", "no", "true", "false"});
    };
    if (std::ranges::any_of(own->labels, reads_as_a_number)) return std::nullopt;
  }
  const std::optional<double> number = read_number(text, decimal_comma);
  if (!number || !network.can_take(unit, *number)) return std::nullopt;
  return Network::state_of(*number);
}

Reading read_own_state(std::string_view text, const Spelling* own, bool decimal_comma) {
  const auto state = own == nullptr ? std::nullopt : labelled_state(text, *own, decimal_comma);
  if (!state) return Reading::Unknown;
  return *state == 0 ? Reading::Off : Reading::On;
}

Reading read_state(std::string_view text, const Spelling* own, bool decimal_comma) {
  if (const Reading reading = read_own_state(text, own, decimal_comma); reading != Reading::Unknown)
    return reading;
  const Reading common = read_common(text, read_number(text, decimal_comma));
  if (own == nullptr) return common;
  // Where the unit's own words overlap the common ones, as "1", "2" or "f", "m" do, a stray 0 or t is no
  // state.
  const auto is_common = [](const std::string& word) {
    return read_state(word, nullptr) != Reading::Unknown && !reads_as_missing(word);
  };
  return common != Reading::Missing && (is_common(own->off()) || is_common(own->on())) ? Reading::Unknown
                                                                                       : common;
}

const Spelling* own_spelling(const Network& network, UnitId unit) {
  return network.spelling_of[unit] == kNone ? nullptr : &network.spellings[network.spelling_of[unit]];
}

std::string state_label(const Network& network, UnitId unit, std::uint32_t state) {
  const Spelling* own = own_spelling(network, unit);
  return own != nullptr ? own->labels[state] : std::to_string(state);
}

std::string on_labels(const Network& network, std::vector<UnitId> units) {
  std::erase_if(units, [&](UnitId unit) {
    return own_spelling(network, unit) == nullptr || network.is_categorical(unit);
  });
  const auto with_label = [&](UnitId unit) {
    return fmt::format("'{}' for {}", own_spelling(network, unit)->on(), network.unit_name(unit));
  };
  return listed(units, with_label, 100);
}

}  // namespace bmc
