// The inner loop of the sampler: heat-bath updates of many chains at once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace bmc::gibbs {

// A state is one bit for each chain, so that whole populations stay in the cache.
using Word = std::uint32_t;
inline constexpr std::size_t kChainsInWord = 32;

struct Bond {
  std::uint32_t a;
  std::uint32_t b;
  double weight;
};

// +-1 spins with the exponent sum h s + sum w s s.
class SpinSystem {
 public:
  struct Link {
    std::uint32_t spin;
    float pull;  // what the spin's being on adds to the log odds
  };

  SpinSystem(std::vector<double> spin_fields, std::vector<Bond> spin_bonds);

  [[nodiscard]] std::size_t size() const { return fields.size(); }
  [[nodiscard]] std::span<const Link> links_of(std::size_t spin) const {
    return {links.data() + first_link[spin], links.data() + first_link[spin + 1]};
  }

  // Beyond this, rounding to single precision could decide between two states that should be as likely.
  [[nodiscard]] bool too_cold() const { return largest_at_spin > 1e6; }

  std::vector<double> fields;
  std::vector<Bond> bonds;
  double magnitude = 0;        // of all terms
  double largest_at_spin = 0;  // of the terms at one spin
  double exponent_all_off = 0;

  // The sweep's tables, in single precision and divided by `scale` so that they cannot overflow it.
  double scale = 1;
  std::vector<float> log_odds_all_off;
  std::vector<std::uint32_t> first_link;
  std::vector<Link> links;
};

// Updates every spin of one word of chains in turn, and adds the change to each chain's exponent.
// `seed` and `stream` must not both repeat. `fading_fields` may be empty; they act with the strength 1 -
// beta.
void sweep(const SpinSystem& system, double beta, std::span<const float> fading_fields, Word* states,
           double* exponents, std::uint64_t seed, std::uint64_t stream);

// Adds sum h s to each of one word's chains.
void add_field_terms(std::span<const float> fields, const Word* states, double* sums);

// Adds, over the chains whose bits are set in `live`, how many have each spin on and then each bond aligned.
void count_moments(const SpinSystem& system, const Word* states, Word live, std::uint32_t* counts);

// A sweep in which each spin takes its mean, not a random value. `means` is [spin][kChainsInWord]. Returns
// the largest change.
float mean_field_sweep(const SpinSystem& system, double beta, float* means);

// The sweep's random numbers for one spin: Philox4x32-7 of (lane, spin, stream), for eight lanes. The
// first half holds words 0 and 1 of each lane, and the second half words 2 and 3.
void random_words(std::uint64_t seed, std::uint64_t stream, std::uint32_t spin,
                  std::span<std::uint32_t, kChainsInWord> words);

}  // namespace bmc::gibbs
