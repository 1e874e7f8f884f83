// Highway compiles this file once for each instruction set, so that its plain loops get the widest vectors.
#include "runtime/support/matrix.hpp"

#include <bit>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/support/matrix.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bmc::HWY_NAMESPACE {

// The upper half of a float.
struct BFloat16 {
  explicit BFloat16(double number) {
    const auto whole = std::bit_cast<std::uint32_t>(static_cast<float>(number));
    const std::uint32_t to_nearest_even = 0x7fffU + (whole >> 16U & 1U);
    bits = ((whole & 0x7fffffffU) > 0x7f800000U ? 0x7fc00000U : whole + to_nearest_even) >> 16U;
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

  std::uint16_t bits;
};

template <typename Stored>
void widen(const Matrix& matrix, std::size_t first, std::size_t count, double* HWY_RESTRICT to) {
  const Stored* from = static_cast<const Stored*>(matrix.data) + (first * matrix.columns);
  for (std::size_t at = 0, end = count * matrix.columns; at < end; ++at)
    to[at] = static_cast<double>(from[at]);
}

template <typename Stored>
void narrow(const Matrix& matrix, std::size_t first, std::size_t count, const double* HWY_RESTRICT from,
            double factor) {
  Stored* to = static_cast<Stored*>(matrix.data) + (first * matrix.columns);
  for (std::size_t at = 0, end = count * matrix.columns; at < end; ++at)
    to[at] = static_cast<Stored>(from[at] * factor);
}

void read_rows(const Matrix& matrix, std::size_t first, std::size_t count, double* to) {
  switch (matrix.element) {
    case Element::Float64: return widen<double>(matrix, first, count, to);
    case Element::Float32: return widen<float>(matrix, first, count, to);
    case Element::BFloat16: return widen<BFloat16>(matrix, first, count, to);
    case Element::Bool: return widen<std::uint8_t>(matrix, first, count, to);
    case Element::UInt32: return widen<std::uint32_t>(matrix, first, count, to);
  }
}

void write_rows(const Matrix& matrix, std::size_t first, std::size_t count, const double* from,
                double factor) {
  switch (matrix.element) {
    case Element::Float64: return narrow<double>(matrix, first, count, from, factor);
    case Element::Float32: return narrow<float>(matrix, first, count, from, factor);
    case Element::BFloat16: return narrow<BFloat16>(matrix, first, count, from, factor);
    default: throw std::logic_error("a result is not floating-point");
  }
}

}  // namespace bmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc {

HWY_EXPORT(read_rows);
HWY_EXPORT(write_rows);

void Matrix::read(std::size_t first, std::size_t count, double* to) const {
  HWY_DYNAMIC_DISPATCH(read_rows)(*this, first, count, to);
}

void Matrix::write(std::size_t first, std::size_t count, const double* from, double factor) const {
  HWY_DYNAMIC_DISPATCH(write_rows)(*this, first, count, from, factor);
}

}  // namespace bmc
#endif
