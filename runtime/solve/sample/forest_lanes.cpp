// Draws a forest of spins in a whole word of chains.
#include "runtime/solve/sample/forest.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/sample/forest_lanes.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h

#include "runtime/solve/sample/chains-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::gibbs::HWY_NAMESPACE {

// log2((1 + 2^x) / (1 + 2^y)), to single precision.
HWY_INLINE Floats log_ratio_of_sums(Floats x, Floats y) {
  const Floats above = power_of_two(hn::Neg(hn::Abs(x)));
  const Floats below = power_of_two(hn::Neg(hn::Abs(y)));
  const Floats z = hn::Div(hn::Sub(above, below), hn::Add(hn::Add(above, below), hn::Set(kFloats, 2)));
  Floats series = hn::Set(kFloats, 1.0F / 11);  // of atanh, where |z| <= 1/3
  for (const float coefficient : {1.0F / 9, 1.0F / 7, 1.0F / 5, 1.0F / 3, 1.0F})
    series = hn::MulAdd(series, hn::Mul(z, z), hn::Set(kFloats, coefficient));
  return hn::MulAdd(hn::Mul(z, hn::Set(kFloats, static_cast<float>(2 * kLog2E))), series,
                    hn::Sub(hn::ZeroIfNegative(x), hn::ZeroIfNegative(y)));
}

// Summing out a spin replaces its pull on its parent by one that does not depend on its state. So the draws
// are those of a plain sweep, with the odds of off shifted by the difference.
void sweep_forest(const Forest& forest, const SpinSystem& system, const Sweeps& sweep, Word* states,
                  double* exponents) {
  std::vector<float> shifts(system.size() * kChainsInWord);
  const auto shift = [all = shifts.data()](std::size_t spin, std::size_t vector) HWY_ATTR {
    return hn::LoadU(kFloats, all + (spin * kChainsInWord) + (vector * kLanes));
  };
  const Floats to_odds_of_on = hn::Neg(odds_factor(system, sweep.heat.beta));
  for (const auto& [spin, parent] : forest.branches) {
    Chains log_odds = log_odds_of(system, spin, states);
    add_where_on(log_odds, -parent.pull, states[parent.spin]);
    const Floats pull = hn::Mul(hn::Set(kFloats, parent.pull), to_odds_of_on);
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Floats with_parent_off = hn::MulSub(log_odds[v], to_odds_of_on, shift(spin, v));
      const Floats summed = log_ratio_of_sums(hn::Add(with_parent_off, pull), with_parent_off);
      hn::StoreU(add_where_on(hn::Sub(shift(parent.spin, v), summed), pull, states[spin], v), kFloats,
                 &shifts[(parent.spin * kChainsInWord) + (v * kLanes)]);
    }
  }
  draw_spins(
      system, sweep, sweep.first_stream, [&](std::size_t index) { return forest.order[index]; }, shift,
      states, exponents);
}

}  // namespace bmc::gibbs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::gibbs {

HWY_EXPORT(sweep_forest);

void Forest::sweep(const SpinSystem& system, const Sweeps& sweep, Word* states, double* exponents) const {
  HWY_DYNAMIC_DISPATCH(sweep_forest)(*this, system, sweep, states, exponents);
}

}  // namespace bmc::gibbs
#endif
