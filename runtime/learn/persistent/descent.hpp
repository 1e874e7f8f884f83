// Moves the weights of a dense model down noisy slopes, by RMSprop on centred features. Centring follows
// Montavon and Müller, "Deep Boltzmann Machines and the Centering Trick".
#pragma once

#include <cmath>
#include <functional>

#include "runtime/learn/coordinates.hpp"
#include "runtime/learn/persistent/dense_lanes.hpp"
#include "runtime/learn/persistent/dense_model.hpp"

namespace bmc::learn {

// Shares rows among threads, if there are so many operations that it pays.
void in_ranges(std::size_t rows, double operations, const std::function<void(RowRange)>& work);

class Descent {
 public:
  // Only parameters that have an axis move.
  Descent(const DenseModel& model, const Coordinates& axes, std::span<const double> params);

  [[nodiscard]] const Grid& biases(std::size_t layer) const { return weights_.units[layer]; }
  // With a row for each unit of `from`, which may be the later layer.
  [[nodiscard]] const Grid& weights(std::size_t from, std::size_t to) const {
    return from > to ? transposed_ : weights_.pairs[from + to];
  }
  [[nodiscard]] const DenseNumbers& weights() const { return weights_; }
  [[nodiscard]] Penalty penalty() const { return penalty_; }  // for those weights

  [[nodiscard]] bool moves(const auto& unit_or_edge) const {
    return model_.at(squares_, unit_or_edge) < INFINITY;
  }
  [[nodiscard]] float centre(UnitId unit) const { return model_.at(centres_, unit); }

  // Moves the centres towards the means of the data, which are given with a minus sign.
  void recentre(const DenseNumbers& minus_data);

  // Uses up the slopes.
  void step(DenseNumbers& slopes, float size);

  // For all pairs of visible units, with no L1 penalty.
  void add_to_all(double to_weights, double to_biases);

  // Single steps are noisy, so the result is a running average of at most so many weights.
  void add_to_average(std::size_t most);
  [[nodiscard]] DenseNumbers average() const;
  void move_to_average();

 private:
  void step_block(Block block, const DenseNumbers& slopes, const RowStep& settings);
  void update_transposed();

  const DenseModel& model_;
  Penalty penalty_;
  DenseNumbers weights_;
  Grid transposed_;
  DenseNumbers latents_;  // under an L1 penalty; only their pairs are used
  DenseNumbers squares_;
  DenseNumbers centres_;  // only of units
  bool can_centre_ = true;
  std::size_t centrings_ = 0;
  std::size_t steps_ = 0;
  DenseNumbers average_;
  std::size_t averaged_ = 0;
};

}  // namespace bmc::learn
