#include "compiler/codegen/ops/rows.hpp"

namespace bmc::codegen {

Value Rows::is_real_row() const {
  std::vector<Value> indices;
  for (unsigned index = 0; index < lanes_; ++index)
    indices.push_back(first_.builder().constant(ir::kReal, index));
  return from_lanes(indices) < convert(count_, ir::Type::Kind::Real);
}

Starts Rows::starts(Value array, Value stride) const {
  Starts addresses;
  for (unsigned index = 0; index < lanes_; ++index)
    addresses.push_back(element(array, (first_ + min(count_ - 1, index)) * stride));
  return addresses;
}

std::vector<Value> load_columns(const Starts& starts, Value column, unsigned count) {
  std::vector<Value> parts;
  parts.reserve(starts.size());
  for (const Value& start : starts) parts.push_back(load(ir::reals(count), element(start, column)));
  return transpose(parts);
}

Value add_to_columns(const Starts& starts, Value column, std::vector<Value> amounts, Value replace) {
  ir::Builder& builder = starts[0].builder();
  const std::vector<Value> by_row = starts.size() == amounts[0].type().lanes
                                        ? transpose(std::move(amounts))
                                        : std::vector{sums_of_lanes(std::move(amounts))};
  const ir::Variable stored = builder.variable(sum_of(by_row));
  // Spare lanes repeat the last row, so its own lane goes last.
  const auto write = [&](bool adding) {
    for (std::size_t row = starts.size(); row-- > 0;) {
      const Value address = element(starts[row], column);
      const Value sum = adding ? load(by_row[row].type(), address) + by_row[row] : by_row[row];
      store(address, sum);
      if (adding) stored.set(row + 1 == starts.size() ? sum : stored.get() + sum);
    }
  };
  builder.when(replace, [&] { write(false); }, [&] { write(true); });
  return stored.get();
}

void for_columns(ir::Builder& builder, std::size_t columns, unsigned together,
                 const std::function<void(Value first, unsigned count)>& visit) {
  const std::size_t whole = columns / together * together;
  builder.repeat(0, whole, together, [&](Value first) { visit(first, together); });
  builder.repeat(whole, columns, 1, [&](Value column) { visit(column, 1); });
}

}  // namespace bmc::codegen
