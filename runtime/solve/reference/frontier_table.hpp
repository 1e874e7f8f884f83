#pragma once

#include <array>

#include "runtime/solve/reference/slice_solver.hpp"

namespace bmc {

// Sets the free units of a query one by one. The frontier is those that are set but have a neighbour ahead.
// The table lists states of the frontier, each with the best of the terms that have no unit ahead.
class FrontierTable {
 public:
  struct Entry {
    std::uint64_t bits = 0;  // of the frontier
    Maximum best;
    std::uint32_t origin = 0;  // twice its place before the last unit was set, plus that unit's bit
  };

  struct Arm {
    UnitId unit;
    double weight;
  };

  // On a grid the terms are rounded to whole numbers.
  FrontierTable(const Query& query, bool on_grid);

  // The frontier must stay within 63 units.
  void set(UnitId unit);

  [[nodiscard]] double value_of(std::uint64_t bits, std::size_t bit) const {
    return values_.at(bits >> bit & 1U);
  }
  [[nodiscard]] std::size_t bit_of(UnitId unit) const;
  [[nodiscard]] std::vector<Arm> arms_ahead(UnitId unit) const;

  // The sum of the magnitudes of the terms so far.
  [[nodiscard]] double size() const { return size_; }

  std::vector<UnitId> frontier;         // by bit
  std::vector<Entry> entries{Entry{}};  // by ascending bits; a caller may drop all but one

 private:
  [[nodiscard]] double term(const Weight& weight, double factor = 1) const;
  void branch(UnitId unit);
  void leave_behind(std::size_t bit);

  const Query& query_;
  bool on_grid_;
  std::array<double, 2> values_;
  std::vector<bool> is_set_;
  double size_ = 0;
};

}  // namespace bmc
