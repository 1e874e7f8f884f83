#include "runtime/learn/persistent/descent.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace bmc::learn {
namespace {

constexpr std::size_t kRowsInChunk = 64;  // fixed, since each chunk sums its own shifts

void symmetrise(Grid& grid) {
  for (std::size_t row = 0; row < grid.rows(); ++row) {
    for (std::size_t column = 0; column < row; ++column)
      grid[row][column] = grid[column][row] = (grid[row][column] + grid[column][row]) / 2;
  }
}

// The share of a running mean that a new value gets: its due at first, and then `least`.
float share_of_next(std::size_t& count, float least) {
  return std::max(least, 1 / static_cast<float>(++count + 0.001));
}

}  // namespace

void in_ranges(std::size_t rows, double operations, const std::function<void(RowRange)>& work) {
  constexpr double kWorthTask = 3e5;
  const auto threads = static_cast<double>(tbb::this_task_arena::max_concurrency());
  const auto parts = static_cast<std::size_t>(std::min({threads, operations / kWorthTask, 1.0 * rows}));
  if (parts <= 1) return work({0, rows});
  tbb::parallel_for(std::size_t{0}, parts,
                    [&](std::size_t part) { work({part * rows / parts, (part + 1) * rows / parts}); });
}

Descent::Descent(const DenseModel& model, const Coordinates& axes, std::span<const double> params)
    : model_(model),
      weights_(model.weights_of(params)),
      squares_(model.filled_with(INFINITY)),
      centres_{model.filled_with(0).units} {
  const Network& network = model.network();
  const double to_parameter = network.temperature / std::pow(1 - network.off_value(), 2);
  penalty_ = {axes.penalty().l1 * to_parameter, axes.penalty().l2 * to_parameter * to_parameter};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const Parameter& parameter = network.parameters[axes.parameter(axis)];
    parameter.kind == Parameter::Kind::Edge ? model.set(squares_, network.edges[parameter.index], 0)
                                            : model.set(squares_, parameter.index, 0);
  }
  // A fixed bias cannot take up what centring leaves over, so features then keep the network's own zero.
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    can_centre_ = can_centre_ && moves(unit);
    model.set(centres_, unit, -model.place(unit).inactive / model.place(unit).rise);
  }
  if (penalty_.l1 > 0) {
    latents_ = weights_;
    for (Grid& grid : latents_.pairs) {
      for (float& latent : grid.cells()) latent += latent == 0 ? 0 : std::copysign(kDeadZone, latent);
    }
  }
  if (model.has({kVisible, kHidden})) transposed_ = Grid(model.size(kHidden), model.size(kVisible));
  update_transposed();
}

void Descent::update_transposed() {
  in_ranges(transposed_.rows(), 10.0 * transposed_.cells().size(),
            [&](RowRange range) { transpose(weights(kVisible, kHidden), transposed_, range); });
}

void Descent::recentre(const DenseNumbers& minus_data) {
  if (!can_centre_) return;
  const float share = share_of_next(centrings_, 0.02F);
  for (const std::size_t layer : {kVisible, kHidden}) {
    float* centres = centres_.units[layer][0];
    for (std::size_t index = 0; index < model_.size(layer); ++index) {
      centres[index] -= share * (centres[index] + minus_data.units[layer][0][index]);
      if (centres[index] < 1e-12F) centres[index] = 0;  // subnormal numbers are slow
    }
  }
}

void Descent::step_block(Block block, const DenseNumbers& slopes, const RowStep& settings) {
  const std::size_t index = block.from + block.to;
  Grid& weights = weights_.pairs[index];
  Grid& latents = penalty_.l1 > 0 ? latents_.pairs[index] : weights;
  Grid shifts((weights.rows() + kRowsInChunk - 1) / kRowsInChunk, weights.stride());
  in_ranges(shifts.rows(), 10.0 * weights.cells().size(), [&](RowRange chunks) {
    for (std::size_t row = chunks.first * kRowsInChunk;
         row < std::min(weights.rows(), chunks.end * kRowsInChunk); ++row) {
      weights_.units[block.from][0][row] -= descend(
          {settings.step, settings.memory, static_cast<float>(penalty_.l1), static_cast<float>(penalty_.l2),
           centres_.units[block.from][0][row], slopes.units[block.from][0][row], centres_.units[block.to][0],
           slopes.units[block.to][0], slopes.pairs[index][row], squares_.pairs[index][row], latents[row],
           weights[row], shifts[row / kRowsInChunk], weights.stride()});
    }
  });
  if (block.from == block.to) return;  // each end has a row of its own
  for (std::size_t chunk = 0; chunk < shifts.rows(); ++chunk) {
    for (std::size_t column = 0; column < weights.stride(); ++column)
      weights_.units[block.to][0][column] -= shifts[chunk][column];
  }
}

void Descent::step(DenseNumbers& slopes, float size) {
  const RowStep settings{size, 1 - share_of_next(steps_, 0.002F)};
  for (const Block block : kBlocks) {
    if (!model_.has(block)) continue;
    if (block.from == block.to) symmetrise(slopes.pairs[block.from + block.to]);
    step_block(block, slopes, settings);
  }
  for (const std::size_t layer : {kVisible, kHidden}) {
    Grid zeros(1, model_.size(layer));
    float* biases = weights_.units[layer][0];
    descend({settings.step, settings.memory, 0, 0, 0, 0, zeros[0], zeros[0], slopes.units[layer][0],
             squares_.units[layer][0], biases, biases, zeros[0], zeros.stride()});
  }
  update_transposed();
}

void Descent::add_to_all(double to_weights, double to_biases) {
  Grid& weights = weights_.pairs[0];
  for (std::size_t row = 0; row < weights.rows(); ++row) {
    for (float& weight : std::span(weights[row], weights.rows())) weight += static_cast<float>(to_weights);
    weights[row][row] = 0;
    weights_.units[kVisible][0][row] += static_cast<float>(to_biases);
  }
}

void Descent::add_to_average(std::size_t most) {
  if (penalty_.l1 > 0) latents_.units = weights_.units;
  const DenseNumbers& now = penalty_.l1 > 0 ? latents_ : weights_;
  if (averaged_ == 0) average_ = now;
  averaged_ = std::min(averaged_ + 1, most);
  average_.blend_in(now, 1 / static_cast<float>(averaged_));
}

DenseNumbers Descent::average() const {
  if (averaged_ == 0) return weights_;
  DenseNumbers weights = average_;
  for (Grid& grid : weights.pairs) {
    for (float& weight : grid.cells())
      weight -= penalty_.l1 > 0 ? std::clamp(weight, -kDeadZone, kDeadZone) : 0;
  }
  return weights;
}

void Descent::move_to_average() {
  weights_ = average();
  if (std::exchange(averaged_, 0) > 0 && penalty_.l1 > 0) latents_ = average_;
  update_transposed();
}

}  // namespace bmc::learn
