// What one column of a table has held.
#pragma once

#include <string>
#include <vector>

#include "runtime/network/network.hpp"

namespace bmc {

struct Tally {
  void add(std::string_view cell, std::size_t row, bool decimal_comma);

  // Whether the reader knows its states without a `states` line.
  [[nodiscard]] bool is_plain() const;
  // Of its two values, with the lesser as off.
  [[nodiscard]] Spelling spelling() const;

  std::vector<std::string> values;  // up to three that differ in more than their spelling
  std::size_t row_of_third = 0;
  bool has_missing = false;
  std::string first_text;  // that is no number
  std::size_t row_of_text = 0;
};

}  // namespace bmc
