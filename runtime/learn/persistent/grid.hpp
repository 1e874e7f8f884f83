// The arrays of persistent training, whose rows are padded to whole vectors.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstdint>
#include <span>
#include <vector>

namespace bmc::learn {

inline constexpr std::size_t kGridPadding = 8;

template <typename Cell>
class PaddedRows {
 public:
  PaddedRows() = default;
  PaddedRows(std::size_t rows, std::size_t columns, Cell fill = {})
      : rows_(rows),
        stride_((columns + kGridPadding - 1) / kGridPadding * kGridPadding),
        cells_(rows * stride_, fill) {}

  [[nodiscard]] bool empty() const { return cells_.empty(); }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] std::span<Cell> cells() { return cells_; }
  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }
  Cell* operator[](std::size_t row) { return cells_.data() + (row * stride_); }
  const Cell* operator[](std::size_t row) const { return cells_.data() + (row * stride_); }

 private:
  std::size_t rows_ = 0;
  std::size_t stride_ = 0;
  std::vector<Cell, boost::alignment::aligned_allocator<Cell, 64>> cells_;
};

using Grid = PaddedRows<float>;

// A bit for each column, so that a byte serves one padded group of a grid.
struct BitRows : PaddedRows<std::uint8_t> {
  BitRows() = default;
  BitRows(std::size_t rows, std::size_t columns) : PaddedRows(rows, (columns + 7) / 8) {}

  [[nodiscard]] bool test(std::size_t row, std::size_t column) const {
    return ((*this)[row][column / 8] >> (column % 8) & 1U) != 0;
  }
  void set(std::size_t row, std::size_t column) { (*this)[row][column / 8] |= 1U << (column % 8); }
};

// A matrix of zeros and ones, as the ascending columns of the ones in each row.
struct Lists {
  Lists() = default;
  Lists(std::size_t rows, std::size_t columns) : items(rows, columns), counts(rows) {}

  std::span<const std::uint32_t> operator[](std::size_t row) const { return {items[row], counts[row]}; }

  PaddedRows<std::uint32_t> items;
  std::vector<std::uint32_t> counts;
};

}  // namespace bmc::learn
