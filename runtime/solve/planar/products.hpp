// The one matrix product that all dense work is made of.
#pragma once

#include <cstddef>

#include "runtime/solve/planar/numbers.hpp"

namespace bmc::planar {

// Part of a row-major matrix.
template <typename Real>
struct Block {
  Real* operator[](std::size_t row) const { return data + (row * stride); }
  [[nodiscard]] Block from(std::size_t row, std::size_t column) const {
    return {(*this)[row] + column, stride};
  }
  [[nodiscard]] Block<const Real> read() const { return {data, stride}; }

  Real* data;
  std::size_t stride;
};

// sum[row][column] += left[row][k] right[k][column] for each k below `depth`; or left[k][row], if transposed.
template <typename Real>
struct MatrixProduct {
  [[nodiscard]] std::size_t row_step() const { return transposed ? 1 : left.stride; }
  [[nodiscard]] std::size_t depth_step() const { return transposed ? left.stride : 1; }

  Block<Real> sum;
  Block<const Real> left;
  Block<const Real> right;
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  bool transposed = false;
};

template <typename Real>
void accumulate_plainly(const MatrixProduct<Real>& product) {
  for (std::size_t row = 0; row < product.rows; ++row) {
    for (std::size_t k = 0; k < product.depth; ++k) {
      const Real& factor = product.left.data[(row * product.row_step()) + (k * product.depth_step())];
      for (std::size_t column = 0; column < product.columns; ++column)
        add_product(product.sum[row][column], factor, product.right[k][column]);
    }
  }
}

template <typename Real>
void accumulate(const MatrixProduct<Real>& product) {
  accumulate_plainly(product);
}

// In vectors.
void accumulate(const MatrixProduct<double>& product);
void accumulate(const MatrixProduct<DoubleDouble>& product);
void accumulate(const MatrixProduct<Series<double>>& product);

}  // namespace bmc::planar
