// Matrix products in generated code, which may call no library.
#pragma once

#include "compiler/codegen/ir/math.hpp"

namespace bmc::codegen {

// C = A B, or C += A B. B and C are row-major, and B has no gaps. Strides count numbers.
struct MatrixProduct {
  Value c;
  std::size_t c_stride;
  Value a;
  std::size_t a_row_stride;
  std::size_t a_depth_stride;
  Value b;
  Value rows;
  Value depth;  // at least 1
  std::size_t columns;
  Value accumulate;
};

// Returns 0, or NaN if an entry of C is not finite.
Value emit_product(const MatrixProduct& product, unsigned vector_lanes);

}  // namespace bmc::codegen
