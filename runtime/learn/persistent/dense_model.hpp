// A pairwise network as matrices between two layers, the visible units and the hidden ones. Each unit is
// recoded to be 1 in its rarer state, which is called active, since the work grows with the active units.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "runtime/learn/columns.hpp"
#include "runtime/learn/persistent/grid.hpp"

namespace bmc::learn {

inline constexpr std::size_t kVisible = 0;
inline constexpr std::size_t kHidden = 1;

// The edges from one layer to the same or a later one.
struct Block {
  std::size_t from;
  std::size_t to;
};
inline constexpr std::array<Block, 3> kBlocks{
    {{kVisible, kVisible}, {kVisible, kHidden}, {kHidden, kHidden}}};

// A number for each unit and pair. Layers that no edge joins have an empty grid.
struct DenseNumbers {
  std::array<Grid, 2> units;  // of one row
  std::array<Grid, 3> pairs;  // by the sum of their layers; a unit's pairs are in its row

  void fill(float number);
  void blend_in(const DenseNumbers& other, float share);
};

// What keeps a network from having a dense form.
std::optional<std::string> obstacle_to_dense_form(const Network& network);

class DenseModel {
 public:
  DenseModel(const Network& network, const std::vector<Column>& columns);

  struct Place {
    std::uint32_t layer;
    std::uint32_t index;
    double inactive;  // the unit's value
    double rise;      // in that value, when it becomes active
  };

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const Place& place(UnitId unit) const { return places_[unit]; }
  [[nodiscard]] std::size_t size(std::size_t layer) const { return sizes_[layer]; }
  [[nodiscard]] bool has(Block block) const { return joined_[block.from + block.to]; }

  [[nodiscard]] DenseNumbers filled_with(float number) const;
  [[nodiscard]] float at(const DenseNumbers& numbers, UnitId unit) const;
  [[nodiscard]] float at(const DenseNumbers& numbers, const Edge& edge) const;
  void set(DenseNumbers& numbers, UnitId unit, float number) const;
  void set(DenseNumbers& numbers, const Edge& edge, float number) const;

  // The terms of ln p, from the parameters and back.
  [[nodiscard]] DenseNumbers weights_of(std::span<const double> params) const;
  [[nodiscard]] std::vector<double> params_of(const DenseNumbers& weights) const;

 private:
  // What the other ends of a unit's edges add to its bias while they are inactive.
  [[nodiscard]] std::vector<double> resting_fields(std::span<const double> params) const;

  const Network& network_;
  std::vector<Place> places_;
  std::array<std::size_t, 2> sizes_{};
  std::array<bool, 3> joined_{};
};

}  // namespace bmc::learn
