// What a careful person writes by hand: the paper's formulas in scalar C++ and the log domain, with one
// forward and one reverse pass over flat tables. It handles the benchmark's networks only: +-1 units at T =
// 1, a parameter for each term, and every input joined to every unit.
#pragma once

#include <array>
#include <vector>

#include "runtime/abi/bmc_call.h"
#include "runtime/graph/plan.hpp"

namespace bmc::bench {

inline constexpr std::size_t kInputs = 4;

class ScalarPeer {
 public:
  ScalarPeer(const Network& network, const Plan& plan);

  // Fills in the call's values and gradient.
  void log_z(const bmc_call& call);

 private:
  // Step i owns couplings 3i to 3i + 2: its field and its weights to a and b. Absent neighbours point past
  // the end.
  struct PeerStep {
    std::uint32_t field_a;
    std::uint32_t field_b;
    std::uint32_t weight_ab;
    std::array<std::uint32_t, 3> parameters;  // of its own couplings, or kNone
    std::array<std::uint32_t, kInputs> input_parameters;
  };

  double forward(const double* params, const double* inputs);
  void reverse(const double* inputs, double* gradient);

  std::size_t parameter_count_;
  std::vector<PeerStep> steps_;
  std::vector<double> couplings_;  // and then their moments
  std::vector<std::array<double, 4>> tanhs_;
};

}  // namespace bmc::bench
