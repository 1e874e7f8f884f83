// Likeliest states and draws for many rows of any narrow network. Every index is worked out once, so a row
// only adds up numbers.
#pragma once

#include <map>

#include "runtime/solve/reference/lane_states.hpp"

namespace bmc {

class TableStates {
 public:
  // The network must be untied, and outlive this.
  TableStates(const Network& untied, const Plan& plan);

  // The row's clamps must be valid. Its state becomes all NaN if they leave only forbidden states.
  void find(const StateRows& rows, std::size_t row, std::vector<double>& scratch) const;

 private:
  // A product's part in one entry.
  struct Part {
    std::uint32_t entry;
    std::uint32_t term;
    std::uint32_t clamped;  // into clamped_products_
    float sign;
  };

  // Its joint states have its unit fastest, and then its neighbours from the last.
  struct Removal {
    UnitId unit;
    std::vector<UnitId> neighbours;  // ascending
    std::size_t result;              // the table of the neighbours, which it adds to
    std::size_t entries;
    std::size_t tables = 0;
    std::vector<std::uint32_t> sources;  // for each joint state, its entry in each table
  };

  std::size_t table_of(const std::vector<UnitId>& units);
  void list_sources(Removal& removal, const std::vector<std::vector<UnitId>>& tables);

  [[nodiscard]] bool try_fill(const double* terms, double temperature, const double* state,
                              double* tables) const;
  // Of the unit's states, given that entry of the neighbours. Returns the largest.
  double exponents(const Removal& removal, std::size_t entry, double clamp, const double* tables,
                   double* out) const;

  const Network& network_;
  std::map<std::vector<UnitId>, std::size_t> table_starts_;  // one table for each set of free units
  std::size_t entries_ = 0;
  std::vector<Product> clamped_products_;
  std::vector<Part> parts_;
  std::vector<Part> zeros_;
  std::vector<Removal> removals_;
};

}  // namespace bmc
