#include "compiler/codegen/ops/block_clamps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace bmc::codegen {

using namespace lower;

// The last columns are copied again where the count does not divide them. That takes less code than a tail.
Value BlockClamps::copy_columns(Value array, std::size_t columns, Slot first, Value scale) {
  const unsigned together = std::bit_floor(std::min<std::size_t>({columns, slots_.lanes(), 4}));
  const std::string name = fmt::format("copy_columns{}.{}x{}", vector_lanes_, slots_.lanes(), together);
  const auto body = [&](ir::Builder::Arguments arguments) {
    const Starts starts =
        Rows(builder_.integer(0), arguments[3], slots_.lanes()).starts(arguments[1], arguments[2]);
    const ir::Variable size = builder_.variable(slots_.constant(0));
    builder_.repeat(0, arguments[2], together, [&](Value next) {
      const Value column = min(next, arguments[2] - together);
      std::vector<Value> parts = load_columns(starts, column, together);
      for (unsigned index = 0; index < together; ++index) {
        const Value scaled = parts[index] * arguments[4];
        store(element(arguments[0], (column + index) * slots_.lanes()), scaled);
        parts[index] = abs(scaled);
      }
      size.set(size.get() + sum_of(parts));
    });
    builder_.leave(largest_of_lanes(size.get()));
  };
  const ir::Function copy = builder_.define_once(
      {name, ir::kReal, {ir::kPointer, ir::kPointer, ir::kInt, ir::kInt, ir::kReal}}, body);
  return builder_.call(
      copy, {slots_.address(first), element(array, rows_.first() * columns), columns, rows_.count(), scale});
}

Value BlockClamps::is_state(Value values) const {
  return (values == 1) | (values == kernel_.network.off_value());
}

Value BlockClamps::is_state(Value values, Value slot) const {
  if (kernel_.network.is_ising()) return is_state(values);
  const Value count =
      convert(table_entry(data_.state_counts, slot - kFirstVisibleSlot), ir::Type::Kind::Real);
  return (is_state(values) & (count == 2)) |
         ((values >= 0) & (values < count) & (values == nearest_whole(values)) & (count != 2));
}

// Where they lie, for inputs that all have two states and are in no slot.
void BlockClamps::check_input_states() {
  const std::size_t columns = kernel_.inputs.size();
  const ir::Type vector = ir::reals(std::min<std::size_t>(vector_lanes_, std::bit_floor(columns)));
  const Value cells = rows_.count() * columns;
  const ir::Variable valid = builder_.variable(builder_.constant(vector, 0) == 0);
  builder_.repeat(0, cells, vector.lanes, [&](Value cell) {
    const Value index = (rows_.first() * columns) + min(cell, cells - vector.lanes);
    valid.set(valid.get() & is_state(load(vector, element(call_[&bmc_call::inputs], index))));
  });
  builder_.leave_if(any(!valid.get()), BMC_ERROR_INPUTS);
}

Value BlockClamps::load_inputs() {
  const std::size_t columns = kernel_.inputs.size();
  if (columns == 0) return slots_.constant(1);
  const ir::Variable largest = builder_.variable(slots_.constant(1));
  const auto load_all = [&] {
    copy_columns(call_[&bmc_call::inputs], columns, kFirstVisibleSlot, 1);
    const ir::Variable valid = builder_.variable(slots_.constant(0) == 0);
    builder_.repeat(columns, [&](Value column) {
      const Value values = slots_.get(column + kFirstVisibleSlot);
      if (!kernel_.terms.inputs_only_drive) largest.set(max(abs(values), largest.get()));
      const Value is_real = table_entry(data_.state_counts, column) == 0;
      valid.set(valid.get() & (is_state(values, column + kFirstVisibleSlot) | (is_finite(values) & is_real)));
    });
    builder_.leave_if(any(!valid.get()), BMC_ERROR_INPUTS);
  };
  // A real input that is not finite shows in the drives.
  const auto real = static_cast<std::size_t>(std::ranges::count(kernel_.network.roles, Role::RealInput));
  if (kernel_.terms.inputs_only_drive && (real == 0 || real == columns)) {
    builder_.when(call_.wants_moments(), load_all, [&] {
      if (real == 0) check_input_states();
    });
  } else {
    builder_.when(call_.has(&bmc_call::inputs), load_all);
  }
  return largest.get();
}

Value BlockClamps::load_outputs() {
  const ir::Variable missing = builder_.variable(builder_.constant(ir::kBool, 0));
  if (kernel_.output_count == 0) return missing.get();
  builder_.when(call_.has(&bmc_call::outputs), [&] {
    const Slot first = kFirstVisibleSlot + kernel_.inputs.size();
    copy_columns(call_[&bmc_call::outputs], kernel_.output_count, first, 1);
    const auto all = [&](const std::function<Value(Value values, Value slot)>& holds) {
      const ir::Variable so_far = builder_.variable(slots_.constant(0) == 0);
      builder_.repeat(first, kernel_.terms.visible_end, 1,
                      [&](Value slot) { so_far.set(so_far.get() & holds(slots_.get(slot), slot)); });
      return !any(!so_far.get());
    };
    builder_.when(!all([&](Value values, Value slot) { return is_state(values, slot); }), [&] {
      builder_.leave_if(
          !all([&](Value values, Value slot) { return is_state(values, slot) | is_nan(values); }),
          BMC_ERROR_OUTPUTS);
      missing.set(true);
    });
  });
  return missing.get();
}

Value BlockClamps::load_drives(const Panel& panel) {
  std::vector<Value> sizes{builder_.constant(ir::kReal, 0)};
  for (const LayerData& layer : data_.layers) {
    sizes.push_back(copy_columns(panel.drives(layer), layer.width, layer.layer.first_drive,
                                 1 / call_[&bmc_call::temperature]));
  }
  return sum_of(sizes);
}

void BlockClamps::check_size(const Slots& terms, Value bound, Value rest) {
  const auto too_large = [&](Value size) { return any(!(size + rest <= kLargestSize)); };
  builder_.when(too_large(bound), [&] {
    if (!data_.term_factors) return builder_.leave(BMC_ERROR_RANGE);
    const ir::Variable size = builder_.variable(slots_.constant(0));
    builder_.repeat(kernel_.terms.count, [&](Value term) {
      const auto factor = [&](int end) {
        return slots_.get(table_entry(*data_.term_factors, (term * 2) + end));
      };
      size.set(size.get() + abs(terms.term(term) * factor(0) * factor(1)));
    });
    builder_.leave_if(too_large(size.get()), BMC_ERROR_RANGE);
  });
}

}  // namespace bmc::codegen
