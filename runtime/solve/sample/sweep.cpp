// Highway compiles this file once for each instruction set, and picks one at run time.
#include "runtime/solve/sample/sweep.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "runtime/solve/sample/spin_system.hpp"
#include "runtime/solve/sample/state_system.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/sample/sweep.cpp"
// Arrays of vectors need a size known when compiling, and the narrowest targets add little.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h

#include "runtime/solve/sample/chains-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::gibbs::HWY_NAMESPACE {

void sweep_word(const SpinSystem& system, const Sweeps& sweeps, std::uint64_t stream, Word* states,
                double* exponents) {
  const auto fade = static_cast<float>(-2 * (1 - sweeps.heat.beta) * kLog2E);
  const auto faded = [fade, fields = sweeps.fading_fields](std::size_t spin, std::size_t /*vector*/)
                         HWY_ATTR { return hn::Set(kFloats, fields.empty() ? 0 : fade * fields[spin]); };
  draw_spins(system, sweeps, stream, std::identity{}, faded, states, exponents);
}

// What the spin's being on adds to a polynomial. It must be on in `states`.
HWY_INLINE Chains pull_on(const Polynomial& polynomial, std::size_t spin, const Word* states, float start) {
  Chains sums = all_of(start);
  for (const Polynomial::Pair pair : polynomial.pairs_at(spin))
    add_where_on(sums, pair.weight, states[pair.spin]);
  for (const Polynomial::Monomial& monomial : polynomial.others_at(spin)) {
    const Polynomial::Value value = polynomial.value(monomial, states);
    add_where_on(sums, static_cast<float>(monomial.weight), value.holds ^ value.negative);
    if (monomial.plain < monomial.size)
      add_where_on(sums, static_cast<float>(-monomial.weight), value.negative);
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
      spins[state] |= bits_of(kFloats, hn::Gt(logs[state][v], point), v);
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
  for (std::size_t time = 0; time < sweeps.count; ++time)
    HWY_DYNAMIC_DISPATCH(sweep_word)(*this, sweeps, sweeps.first_stream + time, states, exponents);
}

void StateSystem::sweep(const Sweeps& sweeps, Word* states, double* exponents) const {
  for (std::size_t time = 0; time < sweeps.count; ++time)
    HWY_DYNAMIC_DISPATCH(sweep_states)(*this, sweeps, sweeps.first_stream + time, states);
  if (sweeps.is_last) compute_exponents(states, exponents);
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
