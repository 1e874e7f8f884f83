// Units with any number of states, terms in any number of units, and forbidden products. Each state of each
// unit is a spin, and exactly one spin of a unit is on. A field counts where its spin is on.
#pragma once

#include "runtime/solve/sample/system.hpp"

namespace bmc::gibbs {

// A sum of weighted products of spins.
class Polynomial {
 public:
  // It is 0 unless its plain spins are all on, and each of its other spins that is on turns its sign. Those
  // are the first of a unit's two.
  struct Monomial {
    std::size_t first;  // in `spins`
    std::uint16_t plain;
    std::uint16_t size;
    double weight;
  };
  struct Pair {
    std::uint32_t spin;
    float weight;
  };
  // In which chains of a word a monomial is not 0, and in which of those it is -1.
  struct Value {
    Word holds;
    Word negative;
  };

  void add(std::span<const std::uint32_t> plain, std::span<const std::uint32_t> signs, double weight);
  // Fills the lists below, with the weights divided by `scale`.
  void index(std::size_t spin_count, double scale);

  [[nodiscard]] std::span<const std::uint32_t> spins_of(const Monomial& monomial) const {
    return {spins.data() + monomial.first, monomial.size};
  }
  [[nodiscard]] Value value(const Monomial& monomial, const Word* states) const {
    const std::uint32_t* own = spins.data() + monomial.first;
    Value found{~Word{0}, 0};
    for (std::size_t at = 0; at < monomial.plain; ++at) found.holds &= states[own[at]];
    for (std::size_t at = monomial.plain; at < monomial.size; ++at) found.negative ^= states[own[at]];
    return {found.holds, found.holds & found.negative};
  }
  // Adds its value to each of one word's chains.
  void add_values(const Word* states, double* sums) const;

  // What a spin's being on adds to the sum, up to a constant for its unit: a weight for each partner that is
  // on, and these other monomials as they are with it on.
  [[nodiscard]] std::span<const Pair> pairs_at(std::size_t spin) const {
    return {pairs_.data() + first_pair_[spin], pairs_.data() + first_pair_[spin + 1]};
  }
  [[nodiscard]] std::span<const Monomial> others_at(std::size_t spin) const {
    return {others_.data() + first_other_[spin], others_.data() + first_other_[spin + 1]};
  }

  std::vector<Monomial> monomials;
  std::vector<std::uint32_t> spins;

 private:
  std::vector<std::size_t> first_pair_;
  std::vector<Pair> pairs_;
  std::vector<std::size_t> first_other_;
  std::vector<Monomial> others_;
};

class StateSystem final : public System {
 public:
  struct Parts {
    std::vector<std::uint32_t> first_spin{0};  // of each unit, and last their number
    std::vector<double> fields;
    Polynomial terms;      // in several units. Those in the same units should come together
    Polynomial forbidden;  // each with a weight of 1
  };

  explicit StateSystem(Parts parts);

  [[nodiscard]] std::size_t unit_count() const { return first_spin.size() - 1; }

  void sweep(const Sweeps& sweeps, Word* states, double* exponents) const override;
  [[nodiscard]] Moves moves() const override;
  void compute_exponents(const Word* states, double* exponents) const override;
  void count_moments(const Word* states, Word live, std::uint32_t* counts) const override;
  [[nodiscard]] std::vector<double> moments_of(std::span<const std::uint32_t> counts,
                                               double chains) const override;
  [[nodiscard]] double barrier(double beta, double progress) const override;
  void count_violations(const Word* states, double* counts) const override;
  [[nodiscard]] std::vector<Part> independent_parts() const override;

  [[nodiscard]] Independent independent(const Means& means, double draws) const override;
  float mean_field_sweep(double beta, float* means) const override;
  [[nodiscard]] double mean_field_bound(const Means& means, double beta) const override;
  [[nodiscard]] Means completed(Means means) const override;
  // No order, every unit in the state of one number, states grown from one unit, and random ones.
  [[nodiscard]] std::vector<Means> global_starts(std::size_t count, RandomStream& random) const override;
  [[nodiscard]] std::vector<bool> cluster_around(std::size_t seed_spin, RandomStream& random) const override;

  // For each state of a unit, given the means of the others: its log weight, up to a constant. A unit whose
  // spins are all off is left out of account. The means end as they began.
  [[nodiscard]] std::vector<double> log_weights(std::size_t unit, Heat heat, Means& means) const;

  std::vector<std::uint32_t> first_spin;
  std::vector<std::uint32_t> unit_of;  // each spin
  Polynomial terms;
  Polynomial forbidden;
  std::vector<float> relative_fields;  // less the greatest of their unit, and scaled

 private:
  struct Tie {
    std::uint32_t unit;
    double strength;
  };
  struct Growth {
    std::vector<std::uint32_t> units;
    std::size_t tightest = 1;  // how many of the first have the least ties to the rest, for their number
  };

  void measure_terms();
  void tie_units(const Polynomial& polynomial, double factor);
  [[nodiscard]] Heat mean_field_heat(double beta) const { return {beta, barrier(beta, 0.8)}; }
  // Up to `most` units, each the one most tightly tied to those before it.
  [[nodiscard]] Growth grow_from(std::size_t seed, std::size_t most) const;

  std::vector<std::vector<Tie>> ties_;  // for each unit
  // What a unit of a forbidden product could gain by changing its state: from one term, and from all.
  double lure_of_one_ = 0;
  double lure_of_all_ = 0;
};

}  // namespace bmc::gibbs
