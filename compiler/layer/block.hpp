// A few rows of a call as doubles, which stay in the cache while they are worked on.
#pragma once

#include "compiler/layer/layer.hpp"
#include "runtime/model/untied.hpp"

namespace bmc::layer {

class Block {
 public:
  // With `untied`, each row gets its terms in place of its parameters, and may lack units. Its inputs and
  // outputs are then those of the untied network. Both must outlive the block.
  Block(const Network& network, const Untied* untied);

  // How many rows with their own parameters fit in the cache.
  static std::size_t rows_that_fit(const Network& network);

  // With `shared`, only the first row's parameters are read.
  void read(const Arrays& arrays, std::size_t first, std::size_t count, bool shared);

  // A unit that a row lacks has no terms, and a valid value in `inputs` or `outputs`.
  [[nodiscard]] std::span<const UnitRange> lacking(std::size_t row) const {
    return std::span(lacking_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }

  // The base-2 logarithm of how many joint states the units of one role have among these.
  [[nodiscard]] double bits_in(UnitRange units, Role role) const {
    const auto index = static_cast<std::size_t>(role);
    return bits_before_[units.end][index] - bits_before_[units.first][index];
  }

  // Gives the units their first states.
  void turn_off(UnitRange units, double* state) const {
    std::copy(off_.data() + units.first, off_.data() + units.end, state + units.first);
  }

  const std::vector<UnitId> input_units;
  const std::vector<UnitId> output_units;

  // Each is empty if the call lacks it.
  std::vector<double> params;
  std::vector<double> inputs;
  std::vector<double> outputs;
  std::vector<double> weights;
  std::vector<double> seeds;

 private:
  void remove_units(std::size_t row, std::span<const double> mask);
  void add_gates(std::size_t count);

  const Network& network_;
  const Untied* untied_;
  std::vector<std::uint32_t> inputs_before_{0};  // for each unit, and one more
  std::vector<std::uint32_t> outputs_before_{0};
  std::vector<std::array<double, 4>> bits_before_{{}};  // and for each role
  std::vector<double> off_;                             // for each unit
  std::vector<double> off_inputs_;
  std::vector<double> off_outputs_;
  std::vector<UnitId> masked_outputs_ = network_.outputs();
  std::vector<double> tied_params_;
  std::vector<double> mask_;
  std::vector<double> has_unit_;  // for one row whose mask covers only the outputs
  std::vector<UnitRange> lacking_;
  std::vector<std::size_t> starts_;
};

}  // namespace bmc::layer
