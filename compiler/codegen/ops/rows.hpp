// Moves numbers between row-major arrays and vectors that have one row in each lane.
#pragma once

#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ir/math.hpp"

namespace bmc::codegen {

// Where each lane's row starts in an array, or the one start that all lanes share.
using Starts = std::vector<Value>;

// The rows of one block. Lanes past the last row repeat it, so they read valid data; what they add must be 0.
class Rows {
 public:
  Rows(Value first, Value total, unsigned lanes)
      : first_(first), count_(min(total - first, lanes)), lanes_(lanes) {}

  [[nodiscard]] Value first() const { return first_; }
  [[nodiscard]] Value count() const { return count_; }
  [[nodiscard]] Value is_real_row() const;
  [[nodiscard]] Starts starts(Value array, Value stride) const;

 private:
  Value first_;
  Value count_;
  unsigned lanes_;
};

// `count` columns from `column` on, which is a power of two, each as a vector over the rows.
std::vector<Value> load_columns(const Starts& starts, Value column, unsigned count);

// Adds vectors over the rows to consecutive columns, or replaces those where `replace` holds. With one start
// for several rows, it adds their sums. Returns a sum of all that it stored.
Value add_to_columns(const Starts& starts, Value column, std::vector<Value> amounts, Value replace);

// Visits `columns` columns, `together` at a time and then singly.
void for_columns(ir::Builder& builder, std::size_t columns, unsigned together,
                 const std::function<void(Value first, unsigned count)>& visit);

}  // namespace bmc::codegen
