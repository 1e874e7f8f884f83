// Arrays with one vector for each entry. Highway includes this once for each instruction set.
#if defined(BMC_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BMC_LANES_INL
#undef BMC_LANES_INL
#else
#define BMC_LANES_INL
#endif

// clang-format off
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "runtime/solve/reference/lane_passes.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, kMostLanes> kTag;
constexpr std::size_t kLanes = hn::MaxLanes(kTag);
using Vector = hn::Vec<decltype(kTag)>;

HWY_INLINE Vector get(const double* array, std::size_t entry) {
  return hn::Load(kTag, array + (entry * kLanes));
}
HWY_INLINE void put(double* array, std::size_t entry, Vector value) {
  hn::Store(value, kTag, array + (entry * kLanes));
}
HWY_INLINE Vector all(double number) {
  return hn::Set(kTag, number);
}

}  // namespace bmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
