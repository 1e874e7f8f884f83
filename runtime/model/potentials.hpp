// A network's terms and forbidden products, grouped by their free units. Each group is one table.
#pragma once

#include <functional>
#include <span>

#include "runtime/model/network.hpp"

namespace bmc {

// Stands for the logarithm of 0. It is finite so that differences are never NaN, and far below any exponent
// that is in range. Products of such zeros are raised to it again before they can overflow.
inline constexpr double kLogOfZero = -1e304;
inline constexpr double kLeastLogWeight = -1e303;  // anything below is a zero

// Its table has an entry for each joint state of its units, with the last one fastest.
struct Potential {
  std::vector<UnitId> units;             // ascending
  std::vector<std::uint32_t> terms;      // into the network's
  std::vector<std::uint32_t> forbidden;  // likewise
  std::vector<bool> by_state;            // for each unit, whether some literal of it is not bare

  // Then it only adds to one unit's field, and needs no table.
  [[nodiscard]] bool is_field() const { return units.size() == 1 && !by_state[0]; }

  [[nodiscard]] std::size_t stride(const Network& network, UnitId unit) const;  // 0 for a unit that it lacks
  [[nodiscard]] std::size_t entries(const Network& network) const;

  // Visits the entries in which the product's literals of these units are not 0, with their value of 1 or -1.
  void for_entries(const Network& network, const Product& product,
                   const std::function<void(std::size_t entry, double sign)>& visit) const;
};

// With every unit free. They are ascending by their units, and each categorical unit has one to itself.
std::vector<Potential> potentials_of(const Network& network);

// Likewise, with only some units free. If a potential has none left, it is the first.
std::vector<Potential> with_free_units(std::span<const Potential> potentials,
                                       const std::function<bool(UnitId)>& is_free);

}  // namespace bmc
