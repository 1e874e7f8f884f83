#include "compiler/layer/block.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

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
    : input_units((untied != nullptr ? untied->network() : network).inputs()),
      output_units((untied != nullptr ? untied->network() : network).outputs()),
      network_(network),
      untied_(untied),
      has_unit_(network.unit_count(), 1) {
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const Role role = network.roles[unit];
    off_.push_back(network.is_categorical(unit) ? 0 : network.off_value());
    if (role != Role::Hidden) (is_input(role) ? off_inputs_ : off_outputs_).push_back(off_.back());
    inputs_before_.push_back(off_inputs_.size());
    outputs_before_.push_back(off_outputs_.size());
    bits_before_.push_back(bits_before_.back());
    if (role != Role::RealInput)
      bits_before_.back()[static_cast<std::size_t>(role)] += std::log2(network.state_counts[unit]);
  }
}

std::size_t Block::rows_that_fit(const Network& network) {
  // The terms, and the derivatives by them.
  const std::size_t bytes =
      2 * sizeof(double) * (network.edges.size() + network.terms.size() + network.unit_count() + 1);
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
  if (!untied_->gated_units().empty()) add_gates(count);
}

void Block::add_gates(std::size_t count) {
  std::vector<double> given = std::exchange(inputs, {});
  if (untied_->has_inputs_as_outputs()) {
    const std::vector<double> given_outputs = std::exchange(outputs, {});
    auto input = given.cbegin();
    auto output = given_outputs.cbegin();
    // An input cannot be missing, so its NaN must stay a bad value.
    const auto next_input = [&] { return std::isnan(*input++) ? HUGE_VAL : input[-1]; };
    for (std::size_t row = 0; row < count; ++row) {
      for (const Role role : network_.roles) {
        if (role == Role::Input) outputs.push_back(given.empty() ? NAN : next_input());
        if (role == Role::Output) outputs.push_back(given_outputs.empty() ? NAN : *output++);
      }
    }
    given.clear();
  }
  const std::size_t width = given.size() / count;
  for (std::size_t row = 0; row < count; ++row) {
    std::ranges::copy(std::span(given).subspan(row * width, width), std::back_inserter(inputs));
    const std::span lacks = lacking(row);
    auto range = lacks.begin();
    for (const UnitId unit : untied_->gated_units()) {
      while (range != lacks.end() && range->end <= unit) ++range;
      inputs.push_back(range != lacks.end() && range->first <= unit ? network_.off_value() : 1);
    }
  }
}

void Block::remove_units(std::size_t row, std::span<const double> mask) {
  if (mask.size() < has_unit_.size()) {
    for (std::size_t column = 0; column < mask.size(); ++column)
      has_unit_[masked_outputs_[column]] = mask[column];
    mask = has_unit_;
  }
  const auto next = [&](UnitId from, bool present) -> UnitId {
    return std::find_if(mask.begin() + from, mask.end(), [=](double has) { return (has > 0) == present; }) -
           mask.begin();
  };
  const auto clear = [&](std::vector<double>& cells, const std::vector<std::uint32_t>& before,
                         const std::vector<double>& off, UnitRange units) {
    if (cells.empty()) return;
    double* own = cells.data() + (row * before.back());
    std::copy(off.data() + before[units.first], off.data() + before[units.end], own + before[units.first]);
  };
  for (UnitId first = next(0, false); first < mask.size(); first = next(lacking_.back().end, false)) {
    const UnitRange units = lacking_.emplace_back(UnitRange{first, next(first, true)});
    untied_->clear(units, params.data() + (row * untied_->network().values.size()));
    clear(inputs, inputs_before_, off_inputs_, units);
    clear(outputs, outputs_before_, off_outputs_, units);
  }
}

}  // namespace bmc::layer
