#include "compiler/layer/block.hpp"

#include <algorithm>

namespace bmc::layer {
namespace {

constexpr std::size_t kCacheBytes = 128 << 10;
constexpr std::size_t kLaneMultiple = 16;

void read_rows(const Arrays& arrays, const Matrix& matrix, std::size_t first, std::size_t count,
               std::vector<double>& to) {
  to.resize(matrix ? count * matrix.columns : 0);
  if (to.empty()) return;
  const std::size_t run = arrays.run_of(matrix);
  if (run == 1) return matrix.read(first, count, to.data());
  for (std::size_t row = 0; row < count; ++row)
    matrix.read((first + row) / run, 1, &to[row * matrix.columns]);
}

}  // namespace

Block::Block(const Network& network, const Untied* untied)
    : input_units(network.inputs()),
      output_units(network.outputs()),
      network_(network),
      untied_(untied),
      column_of_(network.unit_count()) {
  for (const std::vector<UnitId>* units : {&input_units, &output_units}) {
    for (std::size_t column = 0; column < units->size(); ++column) column_of_[(*units)[column]] = column;
  }
}

std::size_t Block::rows_that_fit(const Network& network) {
  // The terms, and the derivatives by them.
  const std::size_t bytes = 2 * sizeof(double) * (network.edges.size() + network.unit_count() + 1);
  return kLaneMultiple * std::max<std::size_t>(1, kCacheBytes / bytes / kLaneMultiple);
}

void Block::read(const Arrays& arrays, std::size_t first, std::size_t count, bool shared) {
  const bool is_tied = untied_ != nullptr && untied_->differs();
  read_rows(arrays, arrays.params, first, shared ? 1 : count, is_tied ? tied_params_ : params);
  read_rows(arrays, arrays.inputs, first, count, inputs);
  read_rows(arrays, arrays.outputs, first, count, outputs);
  read_rows(arrays, arrays.weights, first, count, weights);
  read_rows(arrays, arrays.seeds, first, count, seeds);
  if (untied_ == nullptr) return;
  const std::size_t terms = untied_->network().values.size();
  params.resize(count * terms);
  for (std::size_t row = 0; is_tied && row < count; ++row)
    untied_->terms_from(tied_params_.data() + (row * arrays.params.columns), params.data() + (row * terms));
  read_rows(arrays, arrays.mask, first, count, mask_);
  remove_units(count, mask_.size() / count);
}

void Block::remove_units(std::size_t count, std::size_t mask_columns) {
  const bool covers_all = mask_columns == network_.unit_count();
  const double off = network_.off_value();
  lacking_.resize(mask_.size() + 1);
  starts_.assign(count + 1, 0);
  for (std::size_t row = 0, end = 0; row < count; ++row) {
    const double* has = mask_.data() + (row * mask_columns);
    for (std::size_t column = 0; column < mask_columns; ++column) {
      lacking_[end] = covers_all ? column : output_units[column];
      end += has[column] < 1 ? 1 : 0;
    }
    starts_[row + 1] = end;
    untied_->clear(lacking(row), params.data() + (row * untied_->network().values.size()));
    double* own_inputs = inputs.empty() ? nullptr : &inputs[row * input_units.size()];
    double* own_outputs = outputs.empty() ? nullptr : &outputs[row * output_units.size()];
    for (const UnitId unit : lacking(row)) {
      const Role role = network_.roles[unit];
      if (role == Role::Output && own_outputs != nullptr) own_outputs[column_of_[unit]] = off;
      if (is_input(role) && own_inputs != nullptr) own_inputs[column_of_[unit]] = off;
    }
  }
}

}  // namespace bmc::layer
