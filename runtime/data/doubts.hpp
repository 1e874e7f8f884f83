// Signs that cells are not what they seem: missing codes, rows that hold no data, and ids.
#pragma once

#include <span>

#include "runtime/data/tally.hpp"

namespace bmc {

// Of a column that would have one or two values without them, the values that look like codes for a missing
// cell: -99, 9 or None, say.
std::vector<Tally::Value> likely_missing_codes(const Tally& tally);

// Likewise for a column of more numbers: the words among them that look like codes, and the codes that lie
// apart from their scale, as 9 does from 1 to 5.
std::vector<Tally::Value> likely_codes_among_categories(const Tally& tally);

// "--missing=-99,9", with those that the options list already.
std::string option_for_missing(const std::vector<Tally::Value>& codes, const ReadOptions& options);

// Watches a column of quantities for a code such as -99 or 999, far from the other numbers.
class CodeWatch {
 public:
  void add(double number, std::size_t row);
  [[nodiscard]] std::optional<Tally::Value> likely_code() const;

 private:
  struct Code {
    double number = 0;
    std::size_t row = 0;
  };
  Code lowest_{INFINITY};
  Code highest_{-INFINITY};
  double least_ = INFINITY;  // of the other numbers
  double most_ = -INFINITY;
  std::size_t others_ = 0;
};

// Throws InputError if a few of the `rows` rows are odd in many columns at once, as question texts, a
// repeated header or totals are. There is a tally for each cell of a row, which is empty if the cell is not
// used.
void refuse_stray_rows(const std::string& file, std::span<const std::string> header,
                       std::span<const Tally> tallies, std::size_t rows, const ReadOptions& options);

// Whether a column of `rows` numbers tells rows apart, and measures nothing.
bool is_row_id(std::string_view name, const Tally& tally, std::size_t rows);

}  // namespace bmc
