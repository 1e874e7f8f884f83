// Highway compiles this file once for each instruction set, and picks one at run time.
#include "runtime/solve/sample/sweep.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/solve/sample/spin_system.hpp"
#include "runtime/solve/sample/state_system.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/sample/sweep.cpp"
// Arrays of vectors need a size known when compiling, and the narrowest targets add little.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bmc::gibbs::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
constexpr hn::RebindToUnsigned<decltype(kFloats)> kWords;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr std::size_t kVectors = kChainsInWord / kLanes;
using Floats = hn::Vec<decltype(kFloats)>;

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
HWY_INLINE Word bits_of(hn::Mask<decltype(kFloats)> on, std::size_t vector) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(kFloats, on, bytes.data());
  Word part = 0;
  std::memcpy(&part, bytes.data(), (kLanes + 7) / 8);
  return part << (vector * kLanes);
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

HWY_INLINE void add_to_doubles(const std::array<Floats, kVectors>& parts, double factor, double* sums) {
  HWY_ALIGN std::array<float, kChainsInWord> part{};
  for (std::size_t v = 0; v < kVectors; ++v) hn::Store(parts[v], kFloats, &part[v * kLanes]);
  for (std::size_t chain = 0; chain < kChainsInWord; ++chain) sums[chain] += factor * part[chain];
}

void sweep_word(const SpinSystem& system, double beta, std::span<const float> fading_fields,
                Word* HWY_RESTRICT states, double* exponents, std::uint64_t seed, std::uint64_t stream) {
  const Floats to_odds_of_off = odds_factor(system, beta);
  const auto fade = static_cast<float>(-2 * (1 - beta) * kLog2E);
  const SpinSystem::Link* links = system.links.data();

  for (std::size_t first = 0; first < system.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, system.size() - first);
    HWY_ALIGN std::array<std::uint32_t, kBatch * kChainsInWord> random;  // filled next
    for (std::size_t index = 0; index < count; ++index)
      philox(seed, stream, first + index, &random[index * kChainsInWord]);

    std::array<Floats, kVectors> changes;
    changes.fill(hn::Zero(kFloats));
    for (std::size_t spin = first; spin < first + count; ++spin) {
      std::array<Floats, kVectors> log_odds;
      HWY_UNROLL(8)  // with fill(), GCC would keep the sums in memory
      for (std::size_t v = 0; v < kVectors; ++v)
        log_odds[v] = hn::Set(kFloats, system.log_odds_all_off[spin]);
      for (const auto *link = links + system.first_link[spin], *end = links + system.first_link[spin + 1];
           link != end; ++link) {
        HWY_UNROLL(8)
        for (std::size_t v = 0; v < kVectors; ++v) {
          log_odds[v] = add_where_on(log_odds[v], hn::Set(kFloats, link->pull), states[link->spin], v);
        }
      }
      const Floats faded = hn::Set(kFloats, fading_fields.empty() ? 0 : fade * fading_fields[spin]);
      Word word = 0;
      HWY_UNROLL(8)
      for (std::size_t v = 0; v < kVectors; ++v) {
        // On if u / (1 - u) exceeds the odds of off. Both u and 1 - u are exact, so neither state is
        // favoured.
        const Floats u = odd_below_2p24(&random[((spin - first) * kChainsInWord) + (v * kLanes)]);
        const auto on = hn::Gt(u, hn::Mul(hn::Sub(hn::Set(kFloats, 0x1p24F), u),
                                          power_of_two(hn::MulAdd(log_odds[v], to_odds_of_off, faded))));
        changes[v] = hn::Add(changes[v], hn::Sub(hn::IfThenElseZero(on, log_odds[v]),
                                                 hn::IfThenElseZero(is_on(states[spin], v), log_odds[v])));
        word |= bits_of(on, v);
      }
      states[spin] = word;
    }
    add_to_doubles(changes, system.scale, exponents);
  }
}

using Chains = std::array<Floats, kVectors>;

// What the spin's being on adds to a polynomial. It must be on in `states`.
HWY_INLINE Chains pull_on(const Polynomial& polynomial, std::size_t spin, const Word* states, float start) {
  Chains sums;
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < kVectors; ++v) sums[v] = hn::Set(kFloats, start);
  const auto add = [&](float amount, Word word) HWY_ATTR {
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < kVectors; ++v)
      sums[v] = add_where_on(sums[v], hn::Set(kFloats, amount), word, v);
  };
  for (const Polynomial::Pair pair : polynomial.pairs_at(spin)) add(pair.weight, states[pair.spin]);
  for (const Polynomial::Monomial& monomial : polynomial.others_at(spin)) {
    const Polynomial::Value value = polynomial.value(monomial, states);
    add(static_cast<float>(monomial.weight), value.holds ^ value.negative);
    if (monomial.plain < monomial.size) add(static_cast<float>(-monomial.weight), value.negative);
  }
  return sums;
}

// Draws one state in each chain, from the base-2 logarithms of their weights. A state whose weight is below
// 2^-60 of the greatest is lost in rounding, and so is never drawn.
HWY_INLINE void draw_state(std::span<Chains> logs, const std::uint32_t* random, Word* spins) {
  std::fill_n(spins, logs.size(), 0);
  for (std::size_t v = 0; v < kVectors; ++v) {
    Floats greatest = logs[0][v];
    for (const Chains& log : logs) greatest = hn::Max(greatest, log[v]);
    Floats total = hn::Zero(kFloats);
    for (Chains& log : logs) log[v] = total = hn::Add(total, power_of_two(hn::Sub(log[v], greatest)));
    const Floats point =
        hn::Mul(odd_below_2p24(random + (v * kLanes)), hn::Mul(total, hn::Set(kFloats, 0x1p-24F)));
    for (std::size_t state = 0; state < logs.size(); ++state)
      spins[state] |= bits_of(hn::Gt(logs[state][v], point), v);
  }
  spins[logs.size() - 1] = ~Word{0};
  for (std::size_t state = logs.size() - 1; state > 0; --state) spins[state] &= ~spins[state - 1];
}

void sweep_states(const StateSystem& system, const Sweeps& sweeps, std::uint64_t stream, Word* states) {
  constexpr std::size_t kMostStates = 256;
  const Floats to_logs = hn::Neg(odds_factor(system, sweeps.heat.beta));
  const auto fade = static_cast<float>(2 * (1 - sweeps.heat.beta) * kLog2E);
  const Floats barrier = hn::Set(kFloats, static_cast<float>(std::min(sweeps.heat.barrier * kLog2E, 1e38)));
  std::array<Chains, kMostStates> logs;        // filled for each unit
  std::array<Chains, kMostStates> violations;  // likewise
  HWY_ALIGN std::array<std::uint32_t, kChainsInWord> random;
  for (std::size_t unit = 0; unit < system.unit_count(); ++unit) {
    const std::size_t first = system.first_spin[unit];
    const std::size_t count = system.first_spin[unit + 1] - first;
    philox(sweeps.seed, stream, unit, random.data());
    std::fill_n(states + first, count, ~Word{0});
    for (std::size_t state = 0; state < count; ++state) {
      const Chains pull = pull_on(system.terms, first + state, states, system.relative_fields[first + state]);
      const Floats faded =
          hn::Set(kFloats, sweeps.fading_fields.empty() ? 0 : fade * sweeps.fading_fields[first + state]);
      for (std::size_t v = 0; v < kVectors; ++v) logs[state][v] = hn::MulAdd(pull[v], to_logs, faded);
      if (system.forbids) violations[state] = pull_on(system.forbidden, first + state, states, 0);
    }
    // Only those beyond the least count, so that the terms still decide between states that all violate.
    for (std::size_t v = 0; v < kVectors && system.forbids; ++v) {
      Floats least = violations[0][v];
      for (std::size_t state = 1; state < count; ++state) least = hn::Min(least, violations[state][v]);
      for (std::size_t state = 0; state < count; ++state)
        logs[state][v] = hn::NegMulAdd(hn::Sub(violations[state][v], least), barrier, logs[state][v]);
    }
    draw_state(std::span(logs).first(count), random.data(), states + first);
  }
}

void field_terms_of_word(std::span<const float> fields, const Word* states, double* sums) {
  for (std::size_t first = 0; first < fields.size(); first += kBatch) {
    std::array<Floats, kVectors> halves;
    halves.fill(hn::Zero(kFloats));
    for (std::size_t spin = first; spin < std::min(first + kBatch, fields.size()); ++spin) {
      HWY_UNROLL(8)
      for (std::size_t v = 0; v < kVectors; ++v) {
        halves[v] = add_where_on(hn::Sub(halves[v], hn::Set(kFloats, fields[spin] / 2)),
                                 hn::Set(kFloats, fields[spin]), states[spin], v);
      }
    }
    add_to_doubles(halves, 2, sums);
  }
}

// Here, since the baseline has no instruction that counts bits.
void count_bits(const SpinSystem& system, const Word* HWY_RESTRICT states, Word live,
                std::uint32_t* HWY_RESTRICT counts) {
  for (std::size_t spin = 0; spin < system.size(); ++spin) *counts++ += hwy::PopCount(states[spin] & live);
  for (const Bond& bond : system.bonds) *counts++ += hwy::PopCount(~(states[bond.a] ^ states[bond.b]) & live);
}

void count_state_bits(const StateSystem& system, const Word* HWY_RESTRICT states, Word live,
                      std::uint32_t* HWY_RESTRICT counts) {
  for (std::size_t spin = 0; spin < system.size(); ++spin) *counts++ += hwy::PopCount(states[spin] & live);
  for (const Polynomial::Monomial& monomial : system.terms.monomials) {
    const Polynomial::Value value = system.terms.value(monomial, states);
    *counts++ += hwy::PopCount(value.holds & live) - (2 * hwy::PopCount(value.negative & live));
  }
}

float sweep_means(const SpinSystem& system, double beta, float* HWY_RESTRICT means) {
  const Floats to_odds_of_off = odds_factor(system, beta);
  const Floats one = hn::Set(kFloats, 1);
  Floats largest = hn::Zero(kFloats);
  for (std::size_t spin = 0; spin < system.size(); ++spin) {
    std::array<Floats, kVectors> pulls;
    pulls.fill(hn::Set(kFloats, static_cast<float>(4 * system.fields[spin] / system.scale)));
    for (const SpinSystem::Link& link : system.links_of(spin)) {
      HWY_UNROLL(8)
      for (std::size_t v = 0; v < kVectors; ++v) {
        pulls[v] = hn::MulAdd(hn::LoadU(kFloats, &means[(link.spin * kChainsInWord) + (v * kLanes)]),
                              hn::Set(kFloats, link.pull), pulls[v]);
      }
    }
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Floats odds = power_of_two(hn::Mul(hn::Mul(pulls[v], hn::Set(kFloats, 0.5F)), to_odds_of_off));
      const Floats mean = hn::Div(hn::Sub(one, odds), hn::Add(one, odds));
      float* own = &means[(spin * kChainsInWord) + (v * kLanes)];
      largest = hn::Max(largest, hn::Abs(hn::Sub(mean, hn::LoadU(kFloats, own))));
      hn::StoreU(mean, kFloats, own);
    }
  }
  return hn::GetLane(hn::MaxOfLanes(kFloats, largest));
}

void fill_random(std::uint64_t seed, std::uint64_t stream, std::uint32_t spin, std::uint32_t* words) {
  HWY_ALIGN std::array<std::uint32_t, kChainsInWord> aligned{};
  philox(seed, stream, spin, aligned.data());
  std::memcpy(words, aligned.data(), sizeof aligned);
}

}  // namespace bmc::gibbs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::gibbs {

HWY_EXPORT(sweep_word);
HWY_EXPORT(field_terms_of_word);
HWY_EXPORT(count_bits);
HWY_EXPORT(sweep_states);
HWY_EXPORT(count_state_bits);
HWY_EXPORT(sweep_means);
HWY_EXPORT(fill_random);

void SpinSystem::sweep(const Sweeps& sweeps, Word* states, double* exponents) const {
  for (std::size_t time = 0; time < sweeps.count; ++time) {
    HWY_DYNAMIC_DISPATCH(sweep_word)(*this, sweeps.heat.beta, sweeps.fading_fields, states, exponents,
                                     sweeps.seed, sweeps.first_stream + time);
  }
}

void StateSystem::sweep(const Sweeps& sweeps, Word* states, double* exponents) const {
  for (std::size_t time = 0; time < sweeps.count; ++time)
    HWY_DYNAMIC_DISPATCH(sweep_states)(*this, sweeps, sweeps.first_stream + time, states);
  compute_exponents(states, exponents);
}

void add_field_terms(std::span<const float> fields, const Word* states, double* sums) {
  HWY_DYNAMIC_DISPATCH(field_terms_of_word)(fields, states, sums);
}

void SpinSystem::count_moments(const Word* states, Word live, std::uint32_t* counts) const {
  HWY_DYNAMIC_DISPATCH(count_bits)(*this, states, live, counts);
}

void StateSystem::count_moments(const Word* states, Word live, std::uint32_t* counts) const {
  HWY_DYNAMIC_DISPATCH(count_state_bits)(*this, states, live, counts);
}

float SpinSystem::mean_field_sweep(double beta, float* means) const {
  return HWY_DYNAMIC_DISPATCH(sweep_means)(*this, beta, means);
}

void random_words(std::uint64_t seed, std::uint64_t stream, std::uint32_t spin,
                  std::span<std::uint32_t, kChainsInWord> words) {
  HWY_DYNAMIC_DISPATCH(fill_random)(seed, stream, spin, words.data());
}

}  // namespace bmc::gibbs
#endif
