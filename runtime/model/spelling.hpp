// How data files and options may spell a unit's states.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "runtime/model/network.hpp"

namespace bmc {

// Zero and MinusOne both mean off; a column that mixes them has three states, not two.
enum class Reading : std::uint8_t { Off, On, Zero, MinusOne, Missing, Unknown };

bool equal_ignoring_case(std::string_view a, std::string_view b);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);  // in any letter case
std::string_view trimmed(std::string_view text);
std::string folded(std::string_view text);  // trimmed, and in lower case

// The whole text as a finite number.
std::optional<double> read_number(std::string_view text, bool decimal_comma = false);

// Whether a text, which reads as `number` if it is one, is the label in any letter case or has its value.
bool spells(std::string_view text, std::optional<double> number, std::string_view label);

bool reads_as_missing(std::string_view text);

// Whether it is a number, a common state or missing, and so seldom a name.
bool is_value(std::string_view text);

// By the unit's own spelling alone, which may be null.
Reading read_own_state(std::string_view text, const Spelling* own, bool decimal_comma = false);

// A unit's own spelling, which may be null, takes precedence over the common ones.
Reading read_state(std::string_view text, const Spelling* own, bool decimal_comma = false);

// The state whose label the text spells, exactly or else alone among the labels.
std::optional<std::uint32_t> labelled_state(std::string_view text, const Spelling& own,
                                            bool decimal_comma = false);

// A categorical unit's state, by its label or its number. Numbers do not count where a label is a number or a
// word such as "yes", since 1 could then mean two states.
std::optional<std::uint32_t> read_category(std::string_view text, const Network& network, UnitId unit,
                                           bool decimal_comma = false);

const Spelling* own_spelling(const Network& network, UnitId unit);

// The unit's own label for the state, or else the state's number.
std::string state_label(const Network& network, UnitId unit, std::uint32_t state);

// "'yes' for smoker, '2' for sex", of those two-state units that have their own spelling.
std::string on_labels(const Network& network, std::vector<UnitId> units);

}  // namespace bmc
