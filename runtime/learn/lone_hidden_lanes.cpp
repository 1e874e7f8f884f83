// Highway compiles this file once for each instruction set, and picks one at run time.
#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/learn/lone_hidden.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/learn/lone_hidden_lanes.cpp"
// clang-format off
#include "runtime/learn/persistent/grid_targets.hpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace bmc::learn::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kGridPadding> kTag;
constexpr std::size_t kStep = hn::MaxLanes(kTag);
constexpr std::size_t kRowsAtOnce = 32;  // so that one row's exponentials need not wait for another's
constexpr float kLeastExponent = -40;    // far from subnormal numbers, even times a row's weight
using Vector = hn::Vec<decltype(kTag)>;
using Places = std::span<const std::uint16_t>;

// Visits the columns in runs of as many vectors as suit the registers.
HWY_INLINE void for_runs(std::size_t columns, const auto& visit) {
  std::size_t column = 0;
  const auto take = [&]<std::size_t kVectors>() HWY_ATTR {
    for (; column + (kVectors * kStep) <= columns; column += kVectors * kStep)
      visit(column, std::array<Vector, kVectors>{});
  };
  take.template operator()<8>();
  take.template operator()<4>();
  take.template operator()<2>();
  take.template operator()<1>();
}

HWY_INLINE void gather(const Grid& weights, Places ones, float* fields) {
  for_runs(weights.stride(), [&](std::size_t column, auto sums) HWY_ATTR {
    for (const std::uint16_t one : ones) {
      for (std::size_t part = 0; part < sums.size(); ++part)
        sums[part] = sums[part] + hn::Load(kTag, weights[one] + column + (part * kStep));
    }
    for (std::size_t part = 0; part < sums.size(); ++part)
      hn::Store(sums[part], kTag, fields + column + (part * kStep));
  });
}

HWY_INLINE void scatter(const float* chances, Places ones, Grid& moments) {
  const std::size_t stride = moments.stride();
  for_runs(stride, [&](std::size_t column, auto own) HWY_ATTR {
    for (std::size_t part = 0; part < own.size(); ++part)
      own[part] = hn::Load(kTag, chances + column + (part * kStep));
    float* top = moments[0] + column;
    for (const std::uint16_t one : ones) {
      for (std::size_t part = 0; part < own.size(); ++part) {
        float* at = top + (one * stride) + (part * kStep);
        hn::Store(hn::Load(kTag, at) + own[part], kTag, at);
      }
    }
  });
}

HWY_INLINE Vector small_exp(Vector exponent) {
  return hn::Exp(kTag, hn::Max(exponent, hn::Set(kTag, kLeastExponent)));
}

// These two turn fields into chances times the row's weight, and return log Z.
HWY_INLINE float sum_two_state(float* fields, std::size_t count, float weight) {
  const Vector one = hn::Set(kTag, 1);
  Vector log_z = hn::Zero(kTag);
  for (std::size_t column = 0; column < count; column += kStep) {
    const Vector field = hn::Load(kTag, fields + column);
    const Vector lesser = small_exp(hn::Neg(hn::Abs(field)));
    const Vector own = hn::Max(field, hn::Zero(kTag)) + hn::Log(kTag, one + lesser);
    log_z = log_z + hn::IfThenElseZero(hn::FirstN(kTag, count - column), own);
    const Vector odds = hn::IfThenElse(field > hn::Zero(kTag), one, lesser);
    hn::Store(odds * hn::Set(kTag, weight) / (one + lesser), kTag, fields + column);
  }
  return hn::GetLane(hn::SumOfLanes(kTag, log_z));
}

HWY_INLINE float sum_states(float* fields, std::size_t count, float weight) {
  Vector largest = hn::Zero(kTag);
  for (std::size_t column = 0; column < count; column += kStep)
    largest = hn::Max(largest, hn::Load(kTag, fields + column));
  largest = hn::MaxOfLanes(kTag, largest);
  Vector sum = hn::IfThenElseZero(hn::FirstN(kTag, 1), small_exp(hn::Neg(largest)));
  for (std::size_t column = 0; column < count; column += kStep) {
    const Vector odds = hn::IfThenElseZero(hn::FirstN(kTag, count - column),
                                           small_exp(hn::Load(kTag, fields + column) - largest));
    hn::Store(odds, kTag, fields + column);
    sum = sum + odds;
  }
  sum = hn::SumOfLanes(kTag, sum);
  const Vector scale = hn::Set(kTag, weight) / sum;
  for (std::size_t column = 0; column < count; column += kStep)
    hn::Store(hn::Load(kTag, fields + column) * scale, kTag, fields + column);
  return hn::GetLane(largest + hn::Log(kTag, sum));
}

}  // namespace

double sum_rows(const LoneHidden& hidden, const SparseRows& rows, std::size_t first, std::size_t end,
                Grid& moments) {
  Grid fields(kRowsAtOnce, hidden.weights.stride());
  double total = 0;
  for (; first < end; first += kRowsAtOnce) {
    const std::size_t count = std::min(kRowsAtOnce, end - first);
    for (std::size_t row = 0; row < count; ++row) gather(hidden.weights, rows[first + row], fields[row]);
    for (std::size_t row = 0; row < count; ++row) {
      const double weight = rows.weights[first + row];
      total += weight * sum_two_state(fields[row], hidden.two_state_count, static_cast<float>(weight));
      for (const LoneHidden::Columns& unit : hidden.many_states)
        total += weight * sum_states(fields[row] + unit.first, unit.count, static_cast<float>(weight));
    }
    for (std::size_t row = 0; row < count; ++row) scatter(fields[row], rows[first + row], moments);
  }
  return total;
}

}  // namespace bmc::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::learn {

HWY_EXPORT(sum_rows);

double sum_out(const LoneHidden& hidden, const SparseRows& rows, std::size_t first, std::size_t end,
               Grid& moments) {
  return HWY_DYNAMIC_DISPATCH(sum_rows)(hidden, rows, first, end, moments);
}

}  // namespace bmc::learn
#endif
