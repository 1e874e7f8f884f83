// The vector loops of persistent training. A row's result never depends on the range that it is part of.
#pragma once

#include "runtime/learn/persistent/grid.hpp"

namespace bmc::learn {

struct RowRange {
  std::size_t first = 0;
  std::size_t end = 0;
};

// out = start + scale * lists x table. `start` is one row for all, or null to add to `out`.
void sum_listed_rows(const Lists& lists, const Grid& table, float scale, const float* start, Grid& out,
                     RowRange range);

void list_ones(const BitRows& bits, Lists& lists, RowRange range);

// Bounds on how many of a chain's units are active.
struct Window {
  std::uint32_t least = 0;
  std::uint32_t most = UINT32_MAX;
};

// One layer of some chains. Units that are not `free` keep their state, which is then also their chance.
struct LayerStates {
  BitRows states;
  BitRows free;
  Grid fields;  // the log odds of being active
  Grid chances;
  std::vector<Window> windows;  // for sweeps; may be empty
};

void find_chances(LayerStates& layer, RowRange range);

// For a layer with no edges of its own, from the chances.
void draw_at_once(LayerStates& layer, std::uint64_t seed, RowRange range);

// Gibbs sweeps, which keep the fields up to date.
void draw_in_turn(LayerStates& layer, const Grid& lateral, std::size_t sweeps, std::uint64_t seed,
                  RowRange range);

// A weight is its latent value shrunk by this much, so that noise about a small one leaves it exactly 0.
inline constexpr float kDeadZone = 0.1F;

// One step of RMSprop for a row of weights, whose features are centred.
struct RowStep {
  float step;
  float memory;  // the share of the mean squares that is kept
  float l1;
  float l2;

  // Of the row's own unit, and of the unit in each column.
  float centre;
  float mean_slope;
  const float* centres;
  const float* mean_slopes;

  const float* slopes;
  float* squares;  // infinite for a weight that is held
  float* latents;  // the weights themselves, if there is no L1 penalty
  float* weights;
  float* column_shifts;  // each gains its weight's change times the row's centre
  std::size_t size;
};

// Returns the sum of the weights' changes times their columns' centres.
float descend(const RowStep& row);

// to += share * (from - to)
void blend(const Grid& from, float share, Grid& to);

float sum_of_row(const Grid& grid, std::size_t row);
void scale_rows(Grid& grid, std::span<const float> factors);

// Fills these rows of `to`.
void transpose(const Grid& from, Grid& to, RowRange range);

}  // namespace bmc::learn
