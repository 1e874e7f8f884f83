// Highway compiles this file once for each instruction set.
#include "runtime/solve/planar/products.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/planar/products_lanes.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bmc::planar::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// So many neighbouring numbers of a row, with a vector for each of their parts.
template <typename Real, std::size_t kLanes>
struct Pack;

template <std::size_t kLanes>
struct Pack<double, kLanes> {
  using Tag = hn::CappedTag<double, kLanes>;

  HWY_INLINE void load(const double* from) { all = hn::LoadU(Tag{}, from); }
  HWY_INLINE void store(double* to) const { hn::StoreU(all, Tag{}, to); }
  HWY_INLINE void add(double a, const Pack& b) { all = hn::MulAdd(hn::Set(Tag{}, a), b.all, all); }

  hn::Vec<Tag> all;
};

template <std::size_t kLanes>
struct Pack<DoubleDouble, kLanes> {
  using Tag = hn::CappedTag<double, kLanes>;
  using Vector = hn::Vec<Tag>;

  // Returns the rounding error.
  static HWY_INLINE Vector add_exactly(Vector& sum, Vector term) {
    const Vector before = sum;
    sum = hn::Add(before, term);
    const Vector added = hn::Sub(sum, before);
    return hn::Add(hn::Sub(before, hn::Sub(sum, added)), hn::Sub(term, added));
  }

  HWY_INLINE void load(const DoubleDouble* from) { hn::LoadInterleaved2(Tag{}, &from->high, high, low); }
  HWY_INLINE void store(DoubleDouble* to) {
    const Vector rest = add_exactly(high, low);
    hn::StoreInterleaved2(high, rest, Tag{}, &to->high);
  }
  HWY_INLINE void add(DoubleDouble a, const Pack& b) {
    const Vector factor = hn::Set(Tag{}, a.high);
    const Vector product = hn::Mul(factor, b.high);
    const Vector rest = hn::MulAdd(hn::Set(Tag{}, a.low), b.high,
                                   hn::MulAdd(factor, b.low, hn::MulSub(factor, b.high, product)));
    low = hn::Add(low, hn::Add(rest, add_exactly(high, product)));
  }

  Vector high;
  Vector low;
};

template <std::size_t kLanes>
struct Pack<Series<double>, kLanes> {
  using Tag = hn::CappedTag<double, kLanes>;

  HWY_INLINE void load(const Series<double>* from) {
    hn::LoadInterleaved3(Tag{}, &from->value, value, slope, bend);
  }
  HWY_INLINE void store(Series<double>* to) const {
    hn::StoreInterleaved3(value, slope, bend, Tag{}, &to->value);
  }
  HWY_INLINE void add(const Series<double>& a, const Pack& b) {
    const auto first = hn::Set(Tag{}, a.value);
    const auto second = hn::Set(Tag{}, a.slope);
    value = hn::MulAdd(first, b.value, value);
    slope = hn::MulAdd(first, b.slope, hn::MulAdd(second, b.value, slope));
    bend = hn::MulAdd(first, b.bend,
                      hn::MulAdd(second, b.slope, hn::MulAdd(hn::Set(Tag{}, a.bend), b.value, bend)));
  }

  hn::Vec<Tag> value;
  hn::Vec<Tag> slope;
  hn::Vec<Tag> bend;
};

// Keeps a tile of the sum in registers.
template <std::size_t kRows, std::size_t kPacks, std::size_t kLanes, typename Real>
HWY_INLINE void add_tile(const MatrixProduct<Real>& product, std::size_t first_row, std::size_t column) {
  const Block<Real> sum = product.sum.from(first_row, column);
  const std::size_t row_step = product.row_step();
  const std::size_t depth_step = product.depth_step();
  const Real* left = product.left.data + (first_row * row_step);
  const Real* right = product.right.data + column;
  std::array<Pack<Real, kLanes>, kRows * kPacks> tile;
  for (std::size_t at = 0; at < tile.size(); ++at) tile[at].load(sum[at / kPacks] + (at % kPacks * kLanes));
  for (std::size_t k = 0; k < product.depth; ++k) {
    std::array<Pack<Real, kLanes>, kPacks> line;
    for (std::size_t at = 0; at < kPacks; ++at)
      line[at].load(right + (k * product.right.stride) + (at * kLanes));
    for (std::size_t at = 0; at < tile.size(); ++at)
      tile[at].add(left[(k * depth_step) + (at / kPacks * row_step)], line[at % kPacks]);
  }
  for (std::size_t at = 0; at < tile.size(); ++at) tile[at].store(sum[at / kPacks] + (at % kPacks * kLanes));
}

// Takes as many columns as it can in strips of one width, and leaves the rest to narrower ones.
template <std::size_t kPacks, std::size_t kLanes, typename Real>
HWY_INLINE void add_strips(const MatrixProduct<Real>& product, std::size_t column) {
  constexpr std::size_t kRows = sizeof(Real) == sizeof(double) ? 4 : 2;
  for (; column + (kPacks * kLanes) <= product.columns; column += kPacks * kLanes) {
    std::size_t row = 0;
    for (; row + kRows <= product.rows; row += kRows) add_tile<kRows, kPacks, kLanes>(product, row, column);
    for (; kRows > 2 && row + 2 <= product.rows; row += 2) add_tile<2, kPacks, kLanes>(product, row, column);
    if (row < product.rows) add_tile<1, kPacks, kLanes>(product, row, column);
  }
  if constexpr (kPacks > 1) {
    add_strips<1, kLanes>(product, column);
  } else if constexpr (kLanes > 1) {
    add_strips<1, kLanes / 2>(product, column);
  }
}

constexpr std::size_t kWidest = hn::MaxLanes(hn::ScalableTag<double>{});

void accumulate_doubles(const MatrixProduct<double>& product) {
  add_strips<3, kWidest>(MatrixProduct(product), 0);
}

void accumulate_double_doubles(const MatrixProduct<DoubleDouble>& product) {
  // A product's rounding error needs a multiply-add that is truly fused.
#if HWY_NATIVE_FMA
  add_strips<1, kWidest>(MatrixProduct(product), 0);
#else
  accumulate_plainly(product);
#endif
}

void accumulate_series(const MatrixProduct<Series<double>>& product) {
  add_strips<1, kWidest>(MatrixProduct(product), 0);
}

}  // namespace bmc::planar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::planar {

HWY_EXPORT(accumulate_doubles);
HWY_EXPORT(accumulate_double_doubles);
HWY_EXPORT(accumulate_series);

void accumulate(const MatrixProduct<double>& product) {
  HWY_DYNAMIC_DISPATCH(accumulate_doubles)(product);
}
void accumulate(const MatrixProduct<DoubleDouble>& product) {
  HWY_DYNAMIC_DISPATCH(accumulate_double_doubles)(product);
}
void accumulate(const MatrixProduct<Series<double>>& product) {
  HWY_DYNAMIC_DISPATCH(accumulate_series)(product);
}

}  // namespace bmc::planar
#endif
