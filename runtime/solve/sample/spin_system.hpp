// Two-state units with pairwise terms: one +-1 spin for each, and the exponent sum h s + sum w s s.
#pragma once

#include "runtime/solve/optimise/ising.hpp"
#include "runtime/solve/sample/system.hpp"

namespace bmc::gibbs {

using optimise::Bond;

class SpinSystem final : public System {
 public:
  struct Link {
    std::uint32_t spin;
    float pull;  // what the spin's being on adds to the log odds
  };

  SpinSystem(std::vector<double> spin_fields, std::vector<Bond> spin_bonds);

  [[nodiscard]] std::span<const Link> links_of(std::size_t spin) const {
    return {links.data() + first_link[spin], links.data() + first_link[spin + 1]};
  }
  // As a graph.
  [[nodiscard]] std::span<const Link> operator[](std::size_t spin) const { return links_of(spin); }

  void sweep(const Sweeps& sweeps, Word* states, double* exponents) const override;
  [[nodiscard]] Moves moves() const override;
  [[nodiscard]] bool mixes(double beta) const override;
  void compute_exponents(const Word* states, double* exponents) const override;
  void count_moments(const Word* states, Word live, std::uint32_t* counts) const override;  // aligned bonds
  [[nodiscard]] std::vector<Part> independent_parts() const override;
  [[nodiscard]] bool is_symmetric() const override;

  [[nodiscard]] Independent independent(const Means& means, double draws) const override;
  float mean_field_sweep(double beta, float* means) const override;
  [[nodiscard]] double mean_field_bound(const Means& means, double beta) const override;
  [[nodiscard]] Means completed(Means means) const override;
  // Along and against the couplings' leading eigenvectors and the fields, and at random to make up the count.
  [[nodiscard]] std::vector<Means> global_starts(std::size_t count, RandomStream& random) const override;
  [[nodiscard]] std::vector<bool> cluster_around(std::size_t seed_spin, RandomStream& random) const override;

  std::vector<Bond> bonds;

  // The sweep's tables.
  std::vector<float> log_odds_all_off;
  std::vector<std::uint32_t> first_link;
  std::vector<Link> links;
};

}  // namespace bmc::gibbs
