// Gibbs chains that outlive the updates of the weights (Tieleman, "Training Restricted Boltzmann Machines
// using Approximations to the Likelihood Gradient"): free ones, and ones clamped to rows of data.
#pragma once

#include "runtime/learn/persistent/descent.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {

class Chains {
 public:
  Chains(const DenseModel& model, std::size_t count);

  [[nodiscard]] std::size_t size() const { return everyone_.counts[0]; }

  // The visible units that were active before the last step.
  [[nodiscard]] std::span<const std::uint32_t> active(std::size_t chain) const {
    return active_[kVisible][chain];
  }

  // Notes the units' chances given the present states, and then draws new states if there is a seed.
  void advance(const Descent& descent, std::optional<std::uint64_t> seed);

  // Adds what was noted. One unit of each pair enters by its chance, which sums it out.
  // `weights` is empty, or has a factor for each chain.
  void add_moments(float scale, DenseNumbers& moments, std::span<const float> weights = {});

  std::array<LayerStates, 2> layers;
  std::array<bool, 2> is_clamped{};  // wholly, in every chain

 private:
  void advance(const Descent& descent, std::size_t layer, std::optional<std::uint64_t> seed, RowRange range);
  [[nodiscard]] bool enters_by_state(std::size_t layer) const {
    return layer == kVisible || model_.has({layer, layer});
  }
  [[nodiscard]] bool enters_by_chance(std::size_t layer) const {
    return layer == kHidden || model_.has({layer, layer});
  }

  const DenseModel& model_;
  double operations_;
  std::array<Lists, 2> active_;   // by chain
  std::array<Lists, 2> holders_;  // by unit, the chains in which it was active
  Lists everyone_;
};

// The rows of the data. Units that cannot be summed out keep their states from one visit to the next.
class DataRows {
 public:
  DataRows(const DenseModel& model, const Loss& rows, std::size_t batch_size, std::uint64_t seed);

  // Whether the moments are the same under all weights.
  [[nodiscard]] bool are_fixed() const { return !is_sampled_ && model_.size(kHidden) == 0; }

  [[nodiscard]] bool are_sampled() const { return is_sampled_; }

  void start(Chains& free);

  // The moments of the next minibatch, or of all rows.
  void subtract_batch(const Descent& descent, float share, DenseNumbers& moments);
  void subtract_all(const Descent& descent, DenseNumbers& moments);

  // The share of the rows with each number of active units.
  [[nodiscard]] std::vector<double> shares_by_activity() const;
  // Over the rows, of the sum of all the centred products of two visible units.
  [[nodiscard]] double variance_of_pair_sum(const Descent& descent) const;

 private:
  std::vector<std::uint32_t> next_rows(std::size_t count);
  void visit(const Descent& descent, std::span<const std::uint32_t> rows);

  const DenseModel& model_;
  std::span<const double> shares_;
  std::array<BitRows, 2> states_;
  BitRows missing_;
  bool is_sampled_;
  Chains batch_;
  RandomStream random_;
  std::vector<std::uint32_t> epoch_;  // the rows still to come
};

}  // namespace bmc::learn
