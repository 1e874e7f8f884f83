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
      has_unit_(network.unit_count(), 1) {
  for (const Role role : network.roles) {
    inputs_before_.push_back(inputs_before_.back() + (is_input(role) ? 1 : 0));
    outputs_before_.push_back(outputs_before_.back() + (role == Role::Output ? 1 : 0));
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
  lacking_.clear();
  starts_.assign(count + 1, 0);
  for (std::size_t row = 0; !mask_.empty() && row < count; ++row) {
    remove_units(row, std::span(mask_).subspan(row * arrays.mask.columns, arrays.mask.columns));
    starts_[row + 1] = lacking_.size();
  }
}

void Block::remove_units(std::size_t row, std::span<const double> mask) {
  if (mask.size() < has_unit_.size()) {
    for (std::size_t column = 0; column < mask.size(); ++column)
      has_unit_[output_units[column]] = mask[column];
    mask = has_unit_;
  }
  const auto next = [&](UnitId from, bool present) -> UnitId {
    return std::find_if(mask.begin() + from, mask.end(), [=](double has) { return (has > 0) == present; }) -
           mask.begin();
  };
  const auto turn_off = [&](std::vector<double>& cells, const std::vector<std::uint32_t>& before,
                            UnitRange units) {
    if (cells.empty()) return;
    double* own = cells.data() + (row * before.back());
    std::fill(own + before[units.first], own + before[units.end], network_.off_value());
  };
  for (UnitId first = next(0, false); first < mask.size(); first = next(lacking_.back().end, false)) {
    const UnitRange units = lacking_.emplace_back(UnitRange{first, next(first, true)});
    untied_->clear(units, params.data() + (row * untied_->network().values.size()));
    turn_off(inputs, inputs_before_, units);
    turn_off(outputs, outputs_before_, units);
  }
}

}  // namespace bmc::layer
