// Vector arithmetic on one word of chains. Highway includes this once for each instruction set.
#if defined(BMC_CHAINS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BMC_CHAINS_INL
#undef BMC_CHAINS_INL
#else
#define BMC_CHAINS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/solve/sample/spin_system.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::gibbs::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
constexpr hn::RebindToUnsigned<decltype(kFloats)> kWords;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr std::size_t kVectors = kChainsInWord / kLanes;
using Floats = hn::Vec<decltype(kFloats)>;
using Chains = std::array<Floats, kVectors>;

// Each 32-bit word of a Philox state sits in the low half of a 64-bit lane, where the multiplier wants it.
HWY_INLINE void philox(std::uint64_t seed, std::uint64_t stream, std::uint32_t spin,
                       std::uint32_t* HWY_RESTRICT words) {
#if HWY_TARGET == HWY_SCALAR
  const hn::CappedTag<std::uint64_t, 1> wide;
  const auto times = [&](auto x, std::uint64_t factor) {
    return hn::Set(wide, (hn::GetLane(x) & 0xFFFFFFFFU) * factor);
  };
#else
  const hn::Repartition<std::uint64_t, decltype(kWords)> wide;
  const auto times = [&](auto x, std::uint32_t factor)
                         HWY_ATTR { return hn::MulEven(hn::BitCast(kWords, x), hn::Set(kWords, factor)); };
#endif
  // Highway's Iota goes through the stack, and its load stalls.
  HWY_ALIGN static constexpr std::array<std::uint64_t, 8> kCounters{0, 1, 2, 3, 4, 5, 6, 7};
  for (std::size_t first = 0; first < kCounters.size(); first += hn::Lanes(wide)) {
    auto x0 = hn::Load(wide, &kCounters[first]);
    auto x1 = hn::Set(wide, spin);
    auto x2 = hn::Set(wide, stream);
    auto x3 = hn::Set(wide, stream >> 32U);
    HWY_UNROLL(7)
    for (std::uint64_t round = 0; round < 7; ++round) {
      const auto product0 = times(x0, 0xD2511F53U);
      const auto product1 = times(x2, 0xCD9E8D57U);
      x0 = hn::Xor(hn::ShiftRight<32>(product1), hn::Xor(x1, hn::Set(wide, seed + (round * 0x9E3779B9U))));
      x2 = hn::Xor(hn::ShiftRight<32>(product0),
                   hn::Xor(x3, hn::Set(wide, (seed >> 32U) + (round * 0xBB67AE85U))));
      x1 = product1;
      x3 = product0;
    }
    const auto low = hn::Set(wide, 0xFFFFFFFFU);
    auto* pairs = reinterpret_cast<std::uint64_t*>(words);
    hn::Store(hn::Or(hn::And(x0, low), hn::ShiftLeft<32>(x1)), wide, pairs + first);
    hn::Store(hn::Or(hn::And(x2, low), hn::ShiftLeft<32>(x3)), wide, pairs + 8 + first);
  }
}

// 2^x to single precision, with x first limited to where it changes a decision.
HWY_INLINE Floats power_of_two(Floats x) {
  x = hn::Min(hn::Max(x, hn::Set(kFloats, -60)), hn::Set(kFloats, 60));
  const auto whole = hn::NearestInt(x);
  const Floats r = hn::Sub(x, hn::ConvertTo(kFloats, whole));
  Floats sum = hn::Set(kFloats, 1.33908634e-3F);  // a Chebyshev fit on [-1/2, 1/2]
  for (const float coefficient :
       {9.67603192e-3F, 5.55035711e-2F, 2.40221075e-1F, 6.93147188e-1F, 1.00000008F}) {
    sum = hn::MulAdd(sum, r, hn::Set(kFloats, coefficient));
  }
  return hn::BitCast(kFloats, hn::Add(hn::BitCast(kInts, sum), hn::ShiftLeft<23>(whole)));
}

HWY_INLINE auto is_on(Word word, std::size_t vector) {
  HWY_ALIGN static constexpr auto kChainBits = [] {
    std::array<std::uint32_t, kChainsInWord> bits{};
    for (std::size_t chain = 0; chain < kChainsInWord; ++chain) bits[chain] = 1U << chain;
    return bits;
  }();
  return hn::RebindMask(kFloats,
                        hn::TestBit(hn::Set(kWords, word), hn::Load(kWords, &kChainBits[vector * kLanes])));
}

// The place in a word of one vector of chains.
template <typename Tag>
HWY_INLINE Word bits_of(Tag tag, hn::Mask<Tag> on, std::size_t vector) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(tag, on, bytes.data());
  Word part = 0;
  std::memcpy(&part, bytes.data(), (hn::MaxLanes(tag) + 7) / 8);
  return part << (vector * hn::MaxLanes(tag));
}

HWY_INLINE Floats odd_below_2p24(const std::uint32_t* random) {
  const auto bits = hn::Or(hn::ShiftRight<8>(hn::Load(kWords, random)), hn::Set(kWords, 1));
  return hn::ConvertTo(kFloats, hn::BitCast(kInts, bits));
}

// Adds the amount in those lanes of one vector of chains whose bits are set in the word.
HWY_INLINE Floats add_where_on(Floats sum, Floats amount, Word word, std::size_t vector) {
#if HWY_MAX_BYTES > 32
  return hn::IfThenElse(is_on(word, vector), hn::Add(sum, amount), sum);
#else
  // Without mask registers, looking the mask up is much faster than making it.
  constexpr Word kPatterns = 1U << kLanes;
  HWY_ALIGN static constexpr auto kMasks = [] {
    std::array<std::int32_t, kPatterns * kLanes> masks{};
    for (std::size_t at = 0; at < masks.size(); ++at)
      masks[at] = ((at / kLanes) >> (at % kLanes) & 1U) != 0 ? -1 : 0;
    return masks;
  }();
  const auto mask = hn::Load(kInts, &kMasks[(word >> (vector * kLanes)) % kPatterns * kLanes]);
  return hn::Add(sum, hn::And(amount, hn::BitCast(kFloats, mask)));
#endif
}

constexpr std::size_t kBatch = 64;  // spins between visits to double precision
constexpr double kLog2E = 1.4426950408889634;

// Turns the sweep's tables into the base-2 logarithm of the odds of off.
HWY_INLINE Floats odds_factor(const System& system, double beta) {
  return hn::Set(kFloats, static_cast<float>(-std::min(beta * system.scale, 1e18) * kLog2E));
}

HWY_INLINE void add_to_doubles(const Chains& parts, double factor, double* sums) {
  HWY_ALIGN std::array<float, kChainsInWord> part{};
  for (std::size_t v = 0; v < kVectors; ++v) hn::Store(parts[v], kFloats, &part[v * kLanes]);
  for (std::size_t chain = 0; chain < kChainsInWord; ++chain) sums[chain] += factor * part[chain];
}

HWY_INLINE Chains all_of(float value) {
  Chains chains;
  HWY_UNROLL(8)  // with fill(), GCC would keep the sums in memory
  for (std::size_t v = 0; v < kVectors; ++v) chains[v] = hn::Set(kFloats, value);
  return chains;
}

HWY_INLINE void add_where_on(Chains& sums, float amount, Word word) {
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < kVectors; ++v)
    sums[v] = add_where_on(sums[v], hn::Set(kFloats, amount), word, v);
}

// Of the spin's being on, in the units of the sweep's tables.
HWY_INLINE Chains log_odds_of(const SpinSystem& system, std::size_t spin, const Word* states) {
  Chains log_odds = all_of(system.log_odds_all_off[spin]);
  for (const SpinSystem::Link& link : system.links_of(spin))
    add_where_on(log_odds, link.pull, states[link.spin]);
  return log_odds;
}

// Draws `spin_at(0)`, `spin_at(1)` and so on, each given the others. `shift(spin, vector)` is added to the
// base-2 logarithm of its odds of off.
HWY_INLINE void draw_spins(const SpinSystem& system, const Sweeps& sweeps, std::uint64_t stream, auto spin_at,
                           auto shift, Word* HWY_RESTRICT states, double* exponents) {
  const Floats to_odds_of_off = odds_factor(system, sweeps.heat.beta);
  const std::uint64_t seed = sweeps.seed;
  for (std::size_t first = 0; first < system.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, system.size() - first);
    HWY_ALIGN std::array<std::uint32_t, kBatch * kChainsInWord> random;  // filled next
    for (std::size_t index = 0; index < count; ++index)
      philox(seed, stream, first + index, &random[index * kChainsInWord]);

    Chains changes = all_of(0);
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t spin = spin_at(first + index);
      const Chains log_odds = log_odds_of(system, spin, states);
      Word word = 0;
      HWY_UNROLL(8)
      for (std::size_t v = 0; v < kVectors; ++v) {
        // On if u / (1 - u) exceeds the odds of off. Both u and 1 - u are exact, so neither state is
        // favoured.
        const Floats u = odd_below_2p24(&random[(index * kChainsInWord) + (v * kLanes)]);
        const auto on =
            hn::Gt(u, hn::Mul(hn::Sub(hn::Set(kFloats, 0x1p24F), u),
                              power_of_two(hn::MulAdd(log_odds[v], to_odds_of_off, shift(spin, v)))));
        changes[v] = hn::Add(changes[v], hn::Sub(hn::IfThenElseZero(on, log_odds[v]),
                                                 hn::IfThenElseZero(is_on(states[spin], v), log_odds[v])));
        word |= bits_of(kFloats, on, v);
      }
      states[spin] = word;
    }
    add_to_doubles(changes, system.scale, exponents);
  }
}

}  // namespace bmc::gibbs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
