#include "runtime/data/read_options.hpp"

#include <algorithm>

namespace bmc {

ReadOptions ReadOptions::to(Purpose other) const {
  ReadOptions options = *this;
  options.purpose = other;
  return options;
}

bool ReadOptions::is_missing(std::string_view cell, bool decimal_comma) const {
  if (reads_as_missing(cell)) return true;
  if (missing.empty()) return false;
  const std::optional<double> number = read_number(cell, decimal_comma);
  return std::ranges::any_of(missing, [&](const std::string& code) { return spells(cell, number, code); });
}

Reading ReadOptions::read(std::string_view cell, const Spelling* own, bool decimal_comma) const {
  if (cell.empty() && empty == EmptyCell::Off) return Reading::Off;
  if (!missing.empty() && is_missing(cell, decimal_comma) &&
      read_own_state(cell, own, decimal_comma) == Reading::Unknown)
    return Reading::Missing;
  return read_state(cell, own, decimal_comma);
}

bool ReadOptions::lists_every_code() const {
  return std::ranges::find(missing, "") != missing.end();
}

}  // namespace bmc
