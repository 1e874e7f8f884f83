// The clamped phase of hidden units that touch only visible ones. Each is then summed out by itself, and its
// fields need only the visible states that a row has on.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/learn/persistent/grid.hpp"

namespace bmc::learn {

// Weighted rows of zeros and ones, as the ascending places of their ones.
struct SparseRows {
  std::vector<std::uint16_t> ones;
  std::vector<std::size_t> starts{0};
  std::vector<double> weights;

  [[nodiscard]] std::size_t size() const { return weights.size(); }
  std::span<const std::uint16_t> operator[](std::size_t row) const {
    return {ones.data() + starts[row], ones.data() + starts[row + 1]};
  }
};

struct LoneHidden {
  struct Columns {
    std::size_t first;  // a multiple of kGridPadding
    std::size_t count;
  };

  // What each place adds to the field of each hidden state but the first.
  Grid weights;
  std::size_t two_state_count = 0;  // these have the first columns
  std::vector<Columns> many_states;
};

// The weighted sum of log Z over some rows. Its gradient by the weights is added to `moments`.
double sum_out(const LoneHidden& hidden, const SparseRows& rows, std::size_t first, std::size_t end,
               Grid& moments);

}  // namespace bmc::learn
