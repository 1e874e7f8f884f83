// Another library's array, whose rows are read and written as doubles.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bmc {

enum class Element : std::uint8_t { Float64, Float32, BFloat16, Bool, UInt32 };

// Row-major and contiguous. An array that is absent has no rows.
struct Matrix {
  void* data = nullptr;
  Element element = Element::Float64;
  std::size_t rows = 0;
  std::size_t columns = 0;

  explicit operator bool() const { return rows > 0; }

  void read(std::size_t first, std::size_t count, double* to) const;

  // Rounds each number times `factor`. The elements must be floating-point.
  void write(std::size_t first, std::size_t count, const double* from, double factor = 1) const;
};

}  // namespace bmc
