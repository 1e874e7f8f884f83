// Dense skew-symmetric matrices, of which only the part above the diagonal is stored.
//
// Eliminating the rows u and v, which meet in the pivot p, adds (v u' - u v') / p to the rest, and multiplies
// the Pfaffian by p. Their multipliers are v / p and -u / p, and 1 / p is kept on the diagonal of the first.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/parallel/job.hpp"
#include "runtime/solve/planar/noise.hpp"
#include "runtime/solve/planar/products.hpp"

namespace bmc::planar {

// The arithmetic of one run.
struct Run {
  Noise noise;
  Job job;
};

inline constexpr std::size_t kPanelRows = 32;  // that update the rest together

template <typename Real>
class Square {
 public:
  explicit Square(std::size_t size = 0) { reset(size); }

  // To zeros. Rows a power of two apart would all fall in one set of the cache.
  void reset(std::size_t size) {
    size_ = size;
    stride_ = size % 32 == 0 ? size + 4 : size;
    numbers_.assign(size * stride_, Real{});
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Block<Real> block() { return {numbers_.data(), stride_}; }
  [[nodiscard]] Block<const Real> block() const { return {numbers_.data(), stride_}; }
  Real* operator[](std::size_t row) { return block()[row]; }
  const Real* operator[](std::size_t row) const { return block()[row]; }

 private:
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  std::vector<Real> numbers_;
};

// Adds what the rows from `first` to `end` leave to so many rows from `row` on.
template <typename Real>
void update_rows(Square<Real>& matrix, Block<Real> multipliers, std::size_t first, std::size_t end,
                 std::size_t row, std::size_t rows) {
  if (first == end) return;
  accumulate(MatrixProduct<Real>{matrix.block().from(row, row + 1), multipliers.from(first, row).read(),
                                 matrix.block().from(first, row + 1).read(), rows, matrix.size() - row - 1,
                                 end - first, true});
}

// Finds the multipliers of two rows that are up to date.
template <typename Real>
void take_pair(Square<Real>& matrix, std::size_t row, const Real& pivot, Block<Real> multipliers, Run& run) {
  const std::size_t size = matrix.size();
  const Real inverse = multipliers[row][row] = Real{1.0} / pivot;
  const Real negated = -inverse;
  for (std::size_t column = row + 2; column < size; ++column) {
    multipliers[row][column] = matrix[row + 1][column] * inverse;
    multipliers[row + 1][column] = matrix[row][column] * negated;
  }
  for (Real* line : {multipliers[row], multipliers[row + 1], matrix[row], matrix[row + 1]})
    run.noise.shake(line + row + 2, size - row - 2);
}

// Eliminates the first rows, in pairs. `pivot_at(first, row)` brings a pair up to date with those from
// `first` on, and returns its pivot.
template <typename Real>
void eliminate_in_panels(Square<Real>& matrix, std::size_t rows, Block<Real> multipliers, Run& run,
                         const auto& pivot_at) {
  // Several rows at once are quicker in vectors, although that also fills some places below the diagonal.
  constexpr std::size_t kRowsAtOnce = std::is_trivially_copyable_v<Real> ? 8 : 1;
  const std::size_t size = matrix.size();
  for (std::size_t first = 0; first < rows; first += kPanelRows) {
    run.job.throw_if_cancelled();
    const std::size_t end = std::min(rows, first + kPanelRows);
    for (std::size_t row = first; row < end; row += 2)
      take_pair(matrix, row, pivot_at(first, row), multipliers, run);
    for (std::size_t row = end; row + 1 < size; row += kRowsAtOnce)
      update_rows(matrix, multipliers, first, end, row, std::min(kRowsAtOnce, size - row));
  }
}

// Takes the pairs as they come. `pivot_of(row, entry)` makes a pivot of the entry in which they meet.
template <typename Real>
void eliminate(Square<Real>& matrix, std::size_t rows, Block<Real> multipliers, Run& run,
               const auto& pivot_of) {
  eliminate_in_panels(matrix, rows, multipliers, run, [&](std::size_t first, std::size_t row) {
    update_rows(matrix, multipliers, first, row, row, 2);
    run.noise.shake(matrix[row] + row + 1, 1);
    return pivot_of(row, matrix[row][row + 1]);
  });
}

// The way back. Given the derivatives of log Pf by the entries after the first rows, on both sides of the
// diagonal, fills in those of the first rows, which must be 0. Together they are minus the inverse matrix.
template <typename Real>
void differentiate(Square<Real>& derivatives, std::size_t rows, Block<const Real> multipliers, Run& run) {
  constexpr std::size_t kDepthInCache = 128;
  const std::size_t size = derivatives.size();
  const Block<Real> all = derivatives.block();
  const auto add = [&](std::size_t row, std::size_t count, std::size_t from, std::size_t to,
                       std::size_t column, std::size_t end) {
    if (from == to || column == end) return;
    accumulate(MatrixProduct<Real>{all.from(row, column), multipliers.from(row, from),
                                   all.from(from, column).read(), count, end - column, to - from});
  };
  for (std::size_t end = rows; end > 0;) {
    run.job.throw_if_cancelled();
    const std::size_t first = (end - 1) / kPanelRows * kPanelRows;
    for (std::size_t from = end; from < size; from += kDepthInCache)
      add(first, end - first, from, std::min(size, from + kDepthInCache), end, size);
    for (std::size_t rest = end; rest > first; rest -= 2) {
      const std::size_t row = rest - 2;
      add(row, 2, rest, end, end, size);
      add(row, 2, rest, size, rest, end);
      Real& between = all[row][row + 1] = multipliers[row][row];
      run.noise.shake(all[row] + rest, size - rest);
      run.noise.shake(all[row + 1] + rest, size - rest);
      for (std::size_t column = rest; column < size; ++column) {
        add_product(between, all[row][column], multipliers[row + 1][column]);
        all[column][row] = -all[row][column];
        all[column][row + 1] = -all[row + 1][column];
      }
      all[row + 1][row] = -between;
    }
    end = first;
  }
}

// A whole matrix, in which each row is paired with the one that gives the largest pivot (Parlett and Reid).
template <typename Real>
class PivotedPfaffian {
 public:
  PivotedPfaffian(Square<Real> matrix, Run& run) : multipliers_(matrix.size()), order_(matrix.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    eliminate_in_panels(matrix, matrix.size(), multipliers_.block(), run,
                        [&](std::size_t first, std::size_t row) {
                          update_rows(matrix, multipliers_.block(), first, row, row, 1);
                          const Real* largest =
                              std::ranges::max_element(matrix[row] + row + 1, matrix[row] + matrix.size(), {},
                                                       [](const Real& entry) { return magnitude(entry); });
                          exchange(matrix, first, row + 1, largest - matrix[row]);
                          update_rows(matrix, multipliers_.block(), first, row, row + 1, 1);
                          Real& pivot = matrix[row][row + 1];
                          if (magnitude(pivot) == magnitude(Real{})) pivot = run.noise.tiny<Real>();
                          run.noise.shake(&pivot, 1);
                          value *= pivot;
                          return pivot;
                        });
  }

  // Of log Pf by each entry.
  [[nodiscard]] Square<Real> derivatives(Run& run) const {
    const std::size_t size = order_.size();
    Square<Real> pivoted(size);
    differentiate(pivoted, size, multipliers_.block(), run);
    Square<Real> result(size);
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t column = 0; column < size; ++column)
        result[order_[row]][order_[column]] = pivoted[row][column];
    }
    return result;
  }

  Scaled<Real> value;

 private:
  // Of two rows and their columns, with a before b. The matrix's rows before `first` are no longer needed.
  void exchange(Square<Real>& matrix, std::size_t first, std::size_t a, std::size_t b) {
    if (a == b) return;
    std::swap(order_[a], order_[b]);
    value.mantissa = -value.mantissa;
    for (std::size_t row = 0; row + 1 < a; ++row) std::swap(multipliers_[row][a], multipliers_[row][b]);
    for (std::size_t row = first; row < a; ++row) std::swap(matrix[row][a], matrix[row][b]);
    for (std::size_t between = a + 1; between < b; ++between)
      matrix[a][between] = -std::exchange(matrix[between][b], -matrix[a][between]);
    matrix[a][b] = -matrix[a][b];
    std::swap_ranges(matrix[a] + b + 1, matrix[a] + matrix.size(), matrix[b] + b + 1);
  }

  Square<Real> multipliers_;
  std::vector<std::uint32_t> order_;
};

}  // namespace bmc::planar
