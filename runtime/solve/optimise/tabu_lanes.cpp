// Highway compiles this file once for each instruction set, and picks one at run time. All give the same
// states.
#include <algorithm>
#include <cmath>

#include "runtime/solve/optimise/tabu.hpp"
#include "runtime/support/quick_random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/optimise/tabu_lanes.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bmc::optimise::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, Tabu::kPadding> kTag;
constexpr std::size_t kStep = hn::MaxLanes(kTag);

// Steps are counted in floats too. A flip changes the energy by twice its spin's sign times its field.
struct Walk {
  Walk(const Tabu& tabu, const Spins& state)
      : signs(tabu.padded, 1), fields(tabu.padded, HUGE_VALF), free_from(tabu.padded), costs(tabu.padded) {
    for (std::size_t spin = 0; spin < state.size(); ++spin) {
      signs[spin] = state[spin];
      fields[spin] = static_cast<float>(tabu.ising.local_field(state, spin) * tabu.scale);
    }
  }

  // A resting spin counts only if it costs less than `record`. Ties go to the first from `start`.
  HWY_INLINE std::size_t cheapest(float step, float record, std::size_t start) {
    const auto none = hn::Set(kTag, HUGE_VALF);
    auto least = none;
    const std::size_t size = costs.size();
    for (std::size_t at = 0; at < size; at += kStep) {
      auto cost = hn::Mul(hn::LoadU(kTag, &signs[at]), hn::LoadU(kTag, &fields[at]));
      const auto counts = hn::Or(hn::Le(hn::LoadU(kTag, &free_from[at]), hn::Set(kTag, step)),
                                 hn::Lt(cost, hn::Set(kTag, record)));
      cost = hn::IfThenElse(counts, cost, none);
      hn::StoreU(cost, kTag, &costs[at]);
      least = hn::Min(least, cost);
    }
    least = hn::MinOfLanes(kTag, least);
    for (std::size_t at = start;; at = at + kStep == size ? 0 : at + kStep) {
      const std::intptr_t lane = hn::FindFirstTrue(kTag, hn::Eq(hn::LoadU(kTag, &costs[at]), least));
      if (lane >= 0) return at + lane;
    }
  }

  HWY_INLINE void flip(const Tabu& tabu, std::size_t spin) {
    signs[spin] = -signs[spin];
    const float change = 2 * signs[spin];
    if (tabu.matrix.empty()) {
      const double scale = change * tabu.scale;
      for (const Ising::Link& link : tabu.ising[spin])
        fields[link.spin] += static_cast<float>(scale * link.weight);
      return;
    }
    const float* row = &tabu.matrix[spin * tabu.padded];
    for (std::size_t at = 0, size = tabu.padded; at < size; at += kStep) {
      const auto pull = hn::Mul(hn::Set(kTag, change), hn::LoadU(kTag, row + at));
      hn::StoreU(hn::Add(hn::LoadU(kTag, &fields[at]), pull), kTag, &fields[at]);
    }
  }

  std::vector<float> signs;
  std::vector<float> fields;
  std::vector<float> free_from;
  std::vector<float> costs;
};

}  // namespace

void walk_with_tabu(const Tabu& tabu, Spins& state, std::size_t flips, std::size_t tenure,
                    std::uint64_t bits) {
  constexpr float kDrift = 1e-6F;  // of a field, from rounding
  Walk walk(tabu, state);
  float above_best = 0;  // half of the energy
  for (std::size_t step = 0; step <= flips; ++step) {
    bits = next_bits(bits);
    const std::size_t start = ((bits >> 32U) * (tabu.padded / Tabu::kPadding) >> 32U) * Tabu::kPadding;
    const std::size_t spin = walk.cheapest(static_cast<float>(step), -above_best - kDrift, start);
    const float cost = walk.costs[spin];
    if (above_best < 0 && (cost >= 0 || step == flips)) {
      std::copy_n(walk.signs.begin(), state.size(), state.begin());
      above_best = 0;
    }
    above_best += cost;
    walk.flip(tabu, spin);
    walk.free_from[spin] = static_cast<float>(step + 2 + ((bits >> 16U & 0xFFFFU) * 2 * tenure >> 16U));
  }
}

}  // namespace bmc::optimise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::optimise {

HWY_EXPORT(walk_with_tabu);

Tabu::Tabu(const Ising& network)
    : ising(network), padded((ising.size() + kPadding - 1) / kPadding * kPadding) {
  for (std::size_t spin = 0; spin < ising.size(); ++spin) scale = std::max(scale, ising.magnitude_at(spin));
  scale = scale > 0 ? std::ldexp(1.0, -std::max(-1000, std::ilogb(scale))) : 1;
  if (ising.size() * padded > 12 * ising.links().size()) return;
  matrix.resize(ising.size() * padded);
  for (std::size_t spin = 0; spin < ising.size(); ++spin) {
    for (const Ising::Link& link : ising[spin])
      matrix[(spin * padded) + link.spin] = static_cast<float>(link.weight * scale);
  }
}

double Tabu::flip_work() const {
  const auto size = static_cast<double>(padded);
  return 25 + (size / 6) + (matrix.empty() ? ising.pass_work() / size : size / 16);
}

void Tabu::search(Spins& state, std::size_t flips, std::size_t tenure, RandomStream& random) const {
  // Some spin must always be free.
  HWY_DYNAMIC_DISPATCH(walk_with_tabu)(*this, state, flips, std::min(tenure, (ising.size() - 1) / 2),
                                       first_bits(random));
}

}  // namespace bmc::optimise
#endif
