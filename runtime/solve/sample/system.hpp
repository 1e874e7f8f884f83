// What an anneal needs of the thing that it samples. A state is a list of spins, each on or off.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/support/random.hpp"

namespace bmc::gibbs {

// A state is one bit for each chain, so that whole populations stay in the cache.
using Word = std::uint32_t;
inline constexpr std::size_t kChainsInWord = 32;

using Means = std::vector<float>;  // of each spin, which counts as +-1

// A distribution in which the units are independent. With no fields it is uniform.
struct Independent {
  std::vector<float> fields;
  double log_mean = 0;  // of the exponential of sum h s, over all states
};

// A state's weight is exp(beta * its exponent - barrier * the number of forbidden products that hold in it).
struct Heat {
  double beta = 0;
  double barrier = 0;
};

// Sweeps of one word of chains, which use that many streams. `seed` and a stream must not both repeat.
struct Sweeps {
  Heat heat;
  std::span<const float> fading_fields;  // may be empty; they act with the strength 1 - beta
  std::uint64_t seed;
  std::uint64_t first_stream;
  std::size_t count;
  bool is_last = true;  // if more follow at once, the exponents may be left for those to compute
};

// Moves of many units at once. The nth takes the place of one sweep with no fading fields, and like it leaves
// the distribution as it is.
using Moves = std::function<void(const Sweeps& sweep, std::uint64_t nth, Word* states, double* exponents)>;

class System;

struct Part {
  std::unique_ptr<System> system;
  std::vector<std::uint32_t> spins;  // their places in the whole
};

class System {
 public:
  virtual ~System() = default;

  [[nodiscard]] std::size_t size() const { return fields.size(); }

  // Beyond this, rounding to single precision could decide between two states that should be as likely.
  [[nodiscard]] bool too_cold() const { return largest_at_spin > 1e6; }

  // Of an exponent. Single precision perturbs each term, and each change of a chain, by parts in 10^7.
  [[nodiscard]] double rounding() const { return 1e-6 * magnitude; }

  // Heat-bath updates of every unit in turn, which bring each chain's exponent up to date.
  virtual void sweep(const Sweeps& sweeps, Word* states, double* exponents) const = 0;
  // Those that suit this system, if any. They refer to it.
  [[nodiscard]] virtual Moves moves() const { return {}; }
  // Whether sweeps and moves soon lead from any state to equilibrium, at this beta and all below.
  [[nodiscard]] virtual bool mixes(double /*beta*/) const { return false; }
  // Of one word of chains, in double precision.
  virtual void compute_exponents(const Word* states, double* exponents) const = 0;

  // Adds, over the chains whose bits are set in `live`, how many have each spin on, and then a count for each
  // term in several spins. `moments_of` makes means of such counts.
  virtual void count_moments(const Word* states, Word live, std::uint32_t* counts) const = 0;
  [[nodiscard]] virtual std::vector<double> moments_of(std::span<const std::uint32_t> counts,
                                                       double chains) const;

  // The barrier that suits beta, some way through an anneal. It is infinite once `progress` is 1.
  [[nodiscard]] virtual double barrier(double /*beta*/, double /*progress*/) const { return 0; }
  // Adds, for each of one word's chains, how many forbidden products hold.
  virtual void count_violations(const Word* /*states*/, double* /*counts*/) const {}

  // Parts that no term joins. Annealed apart, their modes add up in number rather than multiply.
  [[nodiscard]] virtual std::vector<Part> independent_parts() const = 0;
  // Whether a state is as likely as its mirror image.
  [[nodiscard]] virtual bool is_symmetric() const { return false; }

  // The rest serves the search for modes.

  // As if `draws` states had those means, and one more were uniform. So no state is impossible.
  [[nodiscard]] virtual Independent independent(const Means& means, double draws) const = 0;
  // A sweep in which each unit takes its mean, not a random value. `means` is [spin][kChainsInWord]. Returns
  // the largest change.
  virtual float mean_field_sweep(double beta, float* means) const = 0;
  // On log Z, from below.
  [[nodiscard]] virtual double mean_field_bound(const Means& means, double beta) const = 0;
  // Gives each NaN the mean that the other spins' values suggest.
  [[nodiscard]] virtual Means completed(Means means) const = 0;
  // At least `count` places to look for modes.
  [[nodiscard]] virtual std::vector<Means> global_starts(std::size_t count, RandomStream& random) const = 0;
  // A random cluster of spins that are bound more tightly to each other than to the rest.
  [[nodiscard]] virtual std::vector<bool> cluster_around(std::size_t seed_spin,
                                                         RandomStream& random) const = 0;

  std::vector<double> fields;
  std::size_t joint_terms = 0;  // in several spins
  bool forbids = false;
  double log_states = 0;       // of the number of states, with the forbidden ones
  double magnitude = 0;        // of all terms
  double largest_at_spin = 0;  // of the terms at one spin
  double exponent_all_off = 0;
  double scale = 1;  // divides the sweep's tables, so that they cannot overflow single precision

 protected:
  System() = default;
  System(const System&) = default;
  System(System&&) = default;
  System& operator=(const System&) = default;
  System& operator=(System&&) = default;

  void choose_scale();
};

}  // namespace bmc::gibbs
