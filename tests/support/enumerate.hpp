// The oracle: sums over every state, in long double, straight from the definition of H.
#pragma once

#include <span>
#include <vector>

#include "runtime/model/network.hpp"

namespace bmc::test {

struct Enumeration {
  double log_z = 0;  // -infinity if every state is forbidden, and then the rest is empty
  std::vector<double> means;
  std::vector<double> correlations;
  std::vector<double> marginals;     // for each state of each unit
  std::vector<double> term_moments;  // for each of the network's terms
  std::vector<double> gradient;
  std::vector<double> input_gradient;
  double size = 0;  // S, of the accuracy promise

  std::vector<std::vector<double>> states;  // those that are allowed
  std::vector<double> energies;
  std::vector<double> chances;

  [[nodiscard]] std::uint64_t ground_states() const;  // to within 1e-9
  [[nodiscard]] double log_z_tolerance() const { return 1e-12 * size; }
  [[nodiscard]] double moment_tolerance() const { return 1e-9 + (1e-15 * size); }
};

// `clamps` has a value for each unit, NaN where it is free.
Enumeration enumerate(const Network& network, std::span<const double> clamps, const double* params,
                      double temperature);
Enumeration enumerate(const Network& network, std::span<const double> clamps);
Enumeration enumerate(const Network& network);

}  // namespace bmc::test
