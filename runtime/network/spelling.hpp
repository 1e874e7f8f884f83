// How data files and options may spell a unit's two states.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/network/network.hpp"

namespace bmc {

// Zero and MinusOne both mean off; a column that mixes them has three states, not two.
enum class Reading : std::uint8_t { Off, On, Zero, MinusOne, Missing, Unknown };

bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trimmed(std::string_view text);

// The whole text as a finite number.
std::optional<double> read_number(std::string_view text, bool decimal_comma = false);

bool reads_as_missing(std::string_view text);

// A unit's own spelling, which may be null, takes precedence over the common ones.
Reading read_state(std::string_view text, const Spelling* own, bool decimal_comma = false);

const Spelling* own_spelling(const Network& network, UnitId unit);

}  // namespace bmc
