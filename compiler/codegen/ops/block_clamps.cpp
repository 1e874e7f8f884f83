#include "compiler/codegen/ops/block_clamps.hpp"

#include <algorithm>
#include <bit>

namespace bmc::codegen {

using namespace lower;

// Moves an array's columns into slots, and leaves with `error` unless `valid` holds for all of them.
void BlockClamps::load_columns(Value array, std::size_t columns, Slot first, int error,
                               const std::function<Value(Value column, Value values)>& valid) {
  if (columns == 0) return;
  builder_.when(array != 0, [&] {
    const std::vector<Value> starts = rows_.starts(array, columns);
    const ir::Variable all_valid = builder_.variable(frame_.constant(0) == 0);
    const unsigned together = std::bit_floor(std::min<std::size_t>({columns, frame_.lanes(), 4}));
    builder_.repeat(0, columns, together, [&](Value next) {
      const Value column = min(next, columns - together);
      std::vector<Value> parts;
      parts.reserve(starts.size());
      for (const Value& start : starts) parts.push_back(load(ir::reals(together), element(start, column)));
      parts = transpose(parts);
      for (unsigned index = 0; index < together; ++index) frame_.set(column + (first + index), parts[index]);
    });
    builder_.repeat(columns, [&](Value column) {
      all_valid.set(all_valid.get() & valid(column, frame_.get(column + first)));
    });
    builder_.leave_if(any(!all_valid.get()), error);
  });
}

Value BlockClamps::is_state(Value values) const {
  return (values == 1) | (values == kernel_.network.off_value());
}

Value BlockClamps::load_inputs() {
  const ir::Variable largest = builder_.variable(frame_.constant(1));
  load_columns(call_[&bmc_call::inputs], kernel_.inputs.size(), kFirstVisibleSlot, BMC_ERROR_INPUTS,
               [&](Value column, Value values) {
                 largest.set(max(abs(values), largest.get()));
                 return is_state(values) |
                        (is_finite(values) & (table_entry(data_.real_inputs, column) != 0));
               });
  return largest.get();
}

Value BlockClamps::load_outputs() {
  const ir::Variable missing = builder_.variable(frame_.constant(0) != 0);
  load_columns(call_[&bmc_call::outputs], kernel_.output_count, kFirstVisibleSlot + kernel_.inputs.size(),
               BMC_ERROR_OUTPUTS, [&](Value /*column*/, Value values) {
                 missing.set(missing.get() | is_nan(values));
                 return is_state(values) | is_nan(values);
               });
  return any(missing.get());
}

void BlockClamps::check_size(const Frame& terms, Value bound, Value offset) {
  const auto too_large = [&](Value size) { return any(!(size + abs(offset) <= kLargestSize)); };
  builder_.when(too_large(bound), [&] {
    if (!data_.term_factors) return builder_.leave(BMC_ERROR_RANGE);
    const ir::Variable size = builder_.variable(frame_.constant(0));
    builder_.repeat(kernel_.terms.count, [&](Value term) {
      const auto factor = [&](int end) {
        return frame_.get(table_entry(*data_.term_factors, (term * 2) + end));
      };
      size.set(size.get() + abs(terms.term(term) * factor(0) * factor(1)));
    });
    builder_.leave_if(too_large(size.get()), BMC_ERROR_RANGE);
  });
}

}  // namespace bmc::codegen
