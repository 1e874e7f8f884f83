// What one column of a table has held.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "runtime/data/read_options.hpp"

namespace bmc {

struct Tally {
  static constexpr std::size_t kMostValues = 32;
  static constexpr std::size_t kMostLevels = 12;  // more numbers than these are a measurement
  static constexpr std::size_t kMostRows = 10;

  struct Value {
    std::string text;
    std::size_t count = 0;
    std::vector<std::size_t> rows;  // the first few
  };

  // Of the cells that are not spelled as one of `values` already was.
  struct Numbers {
    double count = 0, sum = 0, least = INFINITY, most = -INFINITY;
    bool whole = true, rising = true, falling = true;
  };

  void add(std::string_view cell, std::size_t row, const ReadOptions& options, bool decimal_comma);

  // Throws InputError, which places the value in the file's column `cell`.
  void require_utf8(const std::string& file, std::size_t cell) const;

  // Whether the reader knows its states without a `states` line.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] bool is_varied() const { return values.size() > kMostLevels; }
  // Of its two values, with the lesser as off.
  [[nodiscard]] Spelling spelling() const;
  // All values but the two commonest.
  [[nodiscard]] std::vector<Value> odd_values() const;

  std::vector<Value> values;  // the first few that differ in more than their spelling
  bool has_more_values = false;
  std::vector<std::string> merged;    // the first two spellings of one value, unless both are numbers
  std::vector<std::string> synonyms;  // likewise, of those that differ in more than their letter case
  std::size_t empty_cells = 0;
  std::size_t missing_cells = 0;  // of other spellings
  Value texts;                    // the cells that are no numbers, by the first of them
  Numbers numbers;
};

// A cell as a message may show it.
std::string clipped(std::string_view text);

}  // namespace bmc
