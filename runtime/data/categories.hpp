// Reads the column of a categorical unit.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/data/tally.hpp"

namespace bmc {

class CategoryColumn {
 public:
  CategoryColumn(const Network& network, UnitId unit, const ReadOptions& options, bool decimal_comma)
      : network_(&network), unit_(unit), options_(&options), decimal_comma_(decimal_comma) {}

  struct Seen {
    std::optional<Category> cell;  // none if the text is no state
    std::size_t count = 0;         // of this text so far
  };
  const Seen& read(std::string_view text, std::size_t row);

  [[nodiscard]] UnitId unit() const { return unit_; }
  // The first text that is no state. Its count is 0 if there is none.
  [[nodiscard]] const Tally::Value& unknown() const { return unknown_; }
  // The least state that a cell gave by its number, and not by a label.
  [[nodiscard]] std::optional<std::uint32_t> least_number() const { return least_number_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  std::optional<Category> decide(std::string_view text);

  const Network* network_;
  UnitId unit_;
  const ReadOptions* options_;
  bool decimal_comma_;
  boost::unordered_flat_map<std::string, Seen, Hash, std::equal_to<>> seen_;
  Tally::Value unknown_;
  std::optional<std::uint32_t> least_number_;
};

}  // namespace bmc
